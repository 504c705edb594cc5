// What an engine supplies to the commands.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Pod } from "kubernetes-types/core/v1";
import type { Manifest } from "../../agent/backup/catalog";
import type { Store } from "../../agent/backup/store";
import type { EngineContract } from "../../agent/contract/engine";
import type { ClusterSpec } from "../../agent/contract/spec";
import type { Client } from "../kubernetes/client";

/** What a member's metrics say of its server. */
export interface ServerReading {
    version?: string;
    lag?: { seconds: number } | { entries: number };
    lagging: boolean;
    /** What needs a person, in words that follow the member's name. */
    problem?: { text: string; fix: string; stopsWrites?: boolean };
}

export interface ShellRequest<S> {
    client: Client;
    spec: S;
    pod: Pod;
    user?: string;
}

export interface Shell {
    /** The client program, to which the user's arguments are added. */
    command: string[];
    logOut?: () => Promise<unknown>;
}

export interface Engine<S extends ClusterSpec = ClusterSpec> extends EngineContract {
    roles: { leader: string; follower: string };
    /** Where the server has metrics of its own, which answer without the sidecar. */
    serverMetricsPort?: number;
    /** The `name` of the component that made this StatefulSet. */
    componentName(statefulSet: StatefulSet): string;
    /** `metrics` are the sidecar's and the server's, and `state` is the pod's annotation. */
    read(spec: S, member: { metrics: string; state: string }, leaderMetrics: string): ServerReading;
    /** Whether the member serves and leads, if the server's own metrics tell. */
    servingIn?(metrics: string): { serving: boolean; leader: boolean } | undefined;
    /** The pods that stand between the clients and the members. */
    proxiesOf?(spec: S): string[] | undefined;
    /**
     * Set where clients reach the leader alone: the Service that leads to it, unless that leads to proxies, and whether
     * it selects the pod.
     */
    writeService?: { name(spec: S): string | undefined; selects(pod: Pod): boolean };
    /** Whether the client program runs one command, and has no prompt. */
    lacksPrompt?: true;
    logIn(request: ShellRequest<S>): Promise<Shell>;
    /** What the engine keeps in a store besides its backups. */
    describeLogs?(store: Store, clusterFolder: string, backups: Manifest[]): Promise<string[]>;
}
