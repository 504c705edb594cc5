// Purges binary logs by size, which mysqld does only by age.
import { join } from "node:path";
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { usableBytes } from "../../core/disk-probe";
import { readPreviousGtids } from "./backup/binlog-source";
import { containsAll } from "./gtids";
import type { Session } from "./port";
import { literal } from "./sql";
import type { MysqlStatus } from "./status";

/** With less free space than the first, logs that nobody needs go. With less than the second, any do. */
const roomyBytes = (volumeBytes: number): number => Math.min(volumeBytes * 0.25, 8 * 2 ** 30);
const tightBytes = (volumeBytes: number): number => Math.min(volumeBytes * 0.15, 4 * 2 ** 30);
const warningIntervalMs = 600_000;
const [shortestPauseMs, longestPauseMs] = [250, 2000];
/** About 500 MiB/s, more than a group can log. */
const burstBytesPerMs = 2 ** 19;

export interface PurgeObservation {
    /** The logs that mysqld has closed, oldest first, each with the GTIDs that are in it or before it. */
    closed: { bytes: number; through: string }[];
    /** All logs, the open one included. */
    logBytes: number;
    limitBytes: number;
    volumeBytes: number;
    freeBytes: number;
    /** The GTIDs that are in no log any more. */
    purged: string;
    /** What each other member and the archive has, or undefined if it does not say. */
    readers: Record<string, string | undefined>;
}

/** How many bytes of logs should go if nobody needs them, and how many must go in any case. */
export function excessOf({
    logBytes,
    limitBytes,
    volumeBytes,
    freeBytes,
}: Omit<PurgeObservation, "closed" | "purged" | "readers">): {
    unneeded: number;
    any: number;
} {
    return {
        unneeded: Math.max(logBytes - limitBytes, roomyBytes(volumeBytes) - freeBytes),
        any: Math.max(logBytes - Math.max(limitBytes, volumeBytes / 2), tightBytes(volumeBytes) - freeBytes),
    };
}

/** How many of the oldest logs to purge, and who may still need those. */
export function decidePurge(seen: PurgeObservation): { count: number; neededBy: string[] } {
    const excess = excessOf(seen);
    // A reader that lacks what is gone already must copy a member in any case.
    const readers = Object.entries(seen.readers).filter(
        ([, has]) => has === undefined || containsAll(has, seen.purged),
    );
    let [count, freed, neededBy] = [0, 0, [] as string[]];
    for (const { bytes, through } of seen.closed) {
        const needing = readers.filter(([, has]) => has === undefined || !containsAll(has, through));
        if (freed >= (needing.length > 0 ? excess.any : excess.unneeded)) break;
        [count, freed, neededBy] = [count + 1, freed + bytes, needing.map(([reader]) => reader)];
    }
    return { count, neededBy };
}

/** Whether the relay logs take a quarter of the volume, or it has less room than a purge makes. */
export async function relayLogsCrowdVolume(cache: ClusterCache<MysqlSpec>): Promise<boolean> {
    const { disk, data } = cache.volume;
    const volumeBytes = usableBytes(cache.diskProbe.usage, cache.spec);
    const { freeBytes = Infinity } = cache.diskProbe.usage ?? {};
    let bytes = 0;
    for (const name of disk.list(data)) if (name.startsWith("relay")) bytes += await disk.sizeOf(join(data, name));
    return bytes > volumeBytes / 4 || freeBytes < (roomyBytes(volumeBytes) + tightBytes(volumeBytes)) / 2;
}

export class BinlogPurge {
    private warnedAtMs = -Infinity;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly session: Session,
    ) {}

    /** mysqld cannot purge on a full volume, so the next look must come before a burst of writes can fill it. */
    get pauseMs(): number {
        const { freeBytes = Infinity } = this.cache.diskProbe.usage ?? {};
        return Math.min(longestPauseMs, Math.max(shortestPauseMs, Math.round(freeBytes / burstBytesPerMs)));
    }

    async reconcile(): Promise<void> {
        const { cache, session } = this;
        const { context, diskProbe, spec, self } = cache;
        if (this.pauseMs < longestPauseMs) await diskProbe.probe();
        if (!diskProbe.usage) return;
        const logs = await session.query<{ Log_name: string; File_size: number }>("SHOW BINARY LOGS");
        const volumeBytes = usableBytes(diskProbe.usage, spec);
        const sizes = {
            logBytes: logs.reduce((sum, { File_size: bytes }) => sum + Number(bytes), 0),
            limitBytes: spec.binlogSpaceBytes ?? volumeBytes / 4,
            volumeBytes,
        };
        const { unneeded } = excessOf({ ...sizes, freeBytes: diskProbe.usage.freeBytes });
        if (logs.length < 2 || unneeded <= 0) return;

        const closed: PurgeObservation["closed"] = [];
        for (let index = 0, bytes = 0; index < logs.length - 1 && bytes < unneeded; index++) {
            const through = await readPreviousGtids(session, logs[index + 1]?.Log_name ?? "");
            closed.push({ bytes: Number(logs[index]?.File_size), through });
            bytes += Number(logs[index]?.File_size);
        }
        const [gone] = await session.query<{ gtids: string }>("SELECT @@gtid_purged AS gtids");
        const readers = await this.readers();
        // The last reading of the free space may be from before the last purge.
        await diskProbe.probe();
        const { freeBytes } = diskProbe.usage;
        const { count, neededBy } = decidePurge({ ...sizes, freeBytes, closed, purged: gone?.gtids ?? "", readers });
        if (count === 0) return;
        await session.query(`PURGE BINARY LOGS TO ${literal(logs[count]?.Log_name ?? "")}`);
        if (neededBy.length === 0 || context.clock.uptimeMs() - this.warnedAtMs < warningIntervalMs) return;
        this.warnedAtMs = context.clock.uptimeMs();
        await context.recordEvent(
            "LogsPurgedEarly",
            `${self} is short of room, and purged binary logs that ${neededBy.join(" and ")} may still need. A member that lacks them is cloned, and a gap in the archive starts a new backup. To keep more, raise storage.size.`,
        );
    }

    private async readers(): Promise<PurgeObservation["readers"]> {
        const { cache } = this;
        const reports = await cache.reports<MysqlStatus>();
        const positionOf = (member: string): string | undefined => {
            const report = reports.find((each) => each.member === member);
            // A clone will need the logs from the moment that it ends.
            return report?.cloning ? undefined : report?.position;
        };
        const { logShipper, logsArchived } = cache.backupStatus;
        return {
            ...Object.fromEntries(cache.others.map((member) => [member, positionOf(member)])),
            ...(logShipper ? { "the archive": logsArchived } : {}),
        };
    }
}
