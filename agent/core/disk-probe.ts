import type { ClusterSpec } from "../contract/spec";
import type { Ports } from "./ports";
import type { DiskFault } from "./report";
import { repeat } from "./timing";
import type { Volume } from "./volume";

/** Far beyond a busy disk's sync, and short enough for a new leader to take writes within 30 s. */
const stallSeconds = 8;
const intervalMs = 2000;
/** A volume counts as full a little early, so that its server can still hand over and stop cleanly. */
const leastFreeBytes = (sizeBytes: number): number => Math.min(32 * 2 ** 20, sizeBytes / 20);

/** A volume may be a folder on a far larger disk, of which the user has set aside only the claim's size. */
export function usableBytes(usage: { sizeBytes: number } | undefined, { storage }: ClusterSpec): number {
    return Math.min(usage?.sizeBytes ?? Infinity, storage.bytes);
}

/** Tells whether the member's volume takes writes. Unlike the rest of the Disk port, it never blocks the process. */
export class DiskProbe {
    /** As of the last probe that ended. */
    usage: { sizeBytes: number; freeBytes: number } | undefined;
    private outcome: DiskFault | undefined;
    private pending: { since: number; ended: Promise<void> } | undefined;

    constructor(
        private readonly ports: Pick<Ports, "clock" | "disk" | "log">,
        private readonly volume: Volume,
    ) {}

    start(): void {
        repeat(this.ports, "probe the volume", () => this.probe().then(() => intervalMs));
    }

    get fault(): DiskFault | undefined {
        const waitedMs = this.pending ? this.ports.clock.uptimeMs() - this.pending.since : 0;
        return waitedMs > stallSeconds * 1000 ? "stalled" : this.outcome;
    }

    /** Resolves once the volume has answered, so that a synchronous write that follows is unlikely to block. */
    probe(): Promise<void> {
        this.pending ??= {
            since: this.ports.clock.uptimeMs(),
            ended: this.write().finally(() => (this.pending = undefined)),
        };
        return this.pending.ended;
    }

    private async write(): Promise<void> {
        const { disk } = this.ports;
        const failure = await disk.write(this.volume.probeFile, [Buffer.from("probe\n")]).then(
            () => undefined,
            ({ code }: NodeJS.ErrnoException): DiskFault =>
                code === "ENOSPC" || code === "EDQUOT" ? "full" : "failing",
        );
        const { sizeBytes, freeBytes } = (this.usage = disk.usage(this.volume.root));
        this.outcome = failure ?? (freeBytes < leastFreeBytes(sizeBytes) ? "full" : undefined);
    }
}
