// What `status --json` prints. Scripts depend on it, so fields are added and never changed.
import type { ServerReading } from "../engines/engine";

export type Health = "healthy" | "degraded" | "down" | "hibernating";

export interface MemberStatus {
    name: string;
    /** The engine's word for a leader or a follower, or else `none` or `unknown`. */
    role: string;
    serving: boolean;
    node?: string;
    version?: string;
    lag?: ServerReading["lag"];
    disk?: { usedBytes: number; sizeBytes: number };
    /** What it does, or waits for. */
    state: string;
}

export interface ProxyStatus {
    name: string;
    node?: string;
    serving: boolean;
    state: string;
}

export interface Problem {
    text: string;
    /** Commands, and changes to the program, the likeliest first. */
    fixes: string[];
}

export interface BackupsStatus {
    schedule?: string;
    last?: string;
    lastVerified?: string;
    running: boolean;
    /** Set where logs are shipped. `from` is absent if the cluster's release does not tell, and empty before a backup. */
    pointInTime?: { from?: string; through?: string };
}

export interface Status {
    name: string;
    namespace: string;
    engine: string;
    version: string;
    health: Health;
    summary: string;
    members: MemberStatus[];
    proxies?: ProxyStatus[];
    backups?: BackupsStatus;
    certificates: { secret: string; expires: string }[];
    update?: { phase: "running" | "failed"; message: string };
    problems: Problem[];
    warnings: { at: string; reason: string; object: string; message: string }[];
    /** What could not be read, and why. */
    unread: string[];
}
