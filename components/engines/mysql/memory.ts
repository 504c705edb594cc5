// mysqld's memory budget. A bulk load must fit the limit with a fifth to spare, which `bench/` measures.
import { settingOf } from "../../../agent/contract/mysql";
import { quantityOf } from "../../../agent/contract/quantity";
import type { EnvVar } from "../../model/kubernetes";

const mebibyte = 2 ** 20;
const chunkBytes = 128 * mebibyte;
/** What mysqld takes beside its buffer pool under a bulk load, with the spare fifth of that. */
const baseBytes = 896 * mebibyte;

/**
 * Once glibc has freed a large block it serves later ones from each thread's own heap, and returns none of that. With
 * fixed thresholds, a large transaction's buffers go back to the kernel.
 */
export const allocatorEnv: EnvVar[] = [
    { name: "MALLOC_MMAP_THRESHOLD_", value: String(mebibyte) },
    { name: "MALLOC_TRIM_THRESHOLD_", value: String(2 * mebibyte) },
];

export function memorySettings(memoryBytes: number): Record<string, string> {
    const room = (memoryBytes - baseBytes) * 0.7;
    // mysqld would choose the instances by the node's cores, and round the pool up to whole chunks in each.
    const instances = Math.min(Math.max(1, Math.floor(room / 2 ** 31)), 8);
    const step = chunkBytes * instances;
    /** One for each `mebibytes` of the memory, within bounds. */
    const per = (mebibytes: number, least: number, most: number): number =>
        Math.min(Math.max(least, Math.floor(memoryBytes / mebibyte / mebibytes)), most);
    const settings = {
        innodb_buffer_pool_size: Math.max(1, Math.floor(room / step)) * step,
        innodb_buffer_pool_instances: instances,
        innodb_log_buffer_size: per(128, 8, 64) * mebibyte,
        // The least that it takes. A full cache of the default size would be 1 GiB.
        group_replication_message_cache_size: 128 * mebibyte,
        replica_pending_jobs_size_max: per(64, 16, 128) * mebibyte,
        // The default follows the node's memory, and is at least 1 GiB. Beyond it, temporary tables go to disk.
        temptable_max_ram: per(16, 32, 4096) * mebibyte,
        // Each address that a client has ever had takes 300 KB in these, and pods have a new one at every start.
        performance_schema_accounts_size: per(32, 32, 512),
        performance_schema_hosts_size: per(32, 32, 512),
        // performance_schema allocates these at start. Nothing fills the long histories unless a user turns them on.
        performance_schema_digests_size: per(1, 1000, 10_000),
        performance_schema_events_statements_history_long_size: 500,
        performance_schema_events_stages_history_long_size: 500,
        performance_schema_events_transactions_history_long_size: 500,
        performance_schema_events_waits_history_long_size: 500,
    };
    return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value)]));
}

/** A size as an option file has it. */
function bytesIn(value: string): number {
    const [, digits, suffix = ""] = /^(\d+)([KMGT]?)$/i.exec(value.trim()) ?? [];
    return Number(digits) * 1024 ** ["", "K", "M", "G", "T"].indexOf(suffix.toUpperCase());
}

/** What mysqld makes of the size: whole chunks in each instance, of which a pool under 1 GiB has one. */
export function bufferPoolBytes(settings: Record<string, string>): number {
    const [size = 0, instances = 1, chunk = chunkBytes] = ["size", "instances", "chunk_size"].map((end) => {
        const value = settingOf(settings, `innodb_buffer_pool_${end}`);
        return value === undefined ? undefined : bytesIn(value);
    });
    const step = Math.min(chunk * (size < 2 ** 30 ? 1 : instances), size);
    return Math.ceil(size / step) * step;
}

export function bufferPoolWarning(settings: Record<string, string>, limit: string | undefined): string | undefined {
    const [pool, room] = [bufferPoolBytes(settings), (quantityOf(limit ?? "") ?? Infinity) - baseBytes];
    if (!(pool > Math.max(room, chunkBytes))) return undefined;
    return `settings give mysqld a buffer pool of ${pool / mebibyte} MiB, once it has rounded that up to whole chunks, and it needs ${baseBytes / mebibyte} MiB more under load. resources.limits.memory is ${limit}, so it may be killed. Lower innodb_buffer_pool_size, or raise the limit.`;
}
