import { readFileSync } from "node:fs";

/** Names one process for good. A PID alone is soon given to another. */
export interface ProcessIdentity {
    readonly pid: number;
    readonly startTime: string;
    readonly bootId: string;
}

/** Reads the start time from the text of `/proc/PID/stat`. A process that has ended has none. */
export function parseStartTime(stat: string): string | undefined {
    // The program's name comes first, in brackets, and may itself hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return fields[0] === "Z" || fields[0] === "X" ? undefined : fields[19];
}

function readIfAlive(pid: number, file: string): string | undefined {
    try {
        return readFileSync(`/proc/${pid}/${file}`, "utf8");
    } catch (error) {
        if (["ENOENT", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) {
            return undefined;
        }
        throw error;
    }
}

export function identify(pid: number): ProcessIdentity | undefined {
    const stat = readIfAlive(pid, "stat");
    const startTime = stat === undefined ? undefined : parseStartTime(stat);
    if (startTime === undefined) {
        return undefined;
    }
    return { pid, startTime, bootId: readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim() };
}

export function isRunning(identity: ProcessIdentity): boolean {
    const current = identify(identity.pid);
    return current?.startTime === identity.startTime && current.bootId === identity.bootId;
}

export function childrenOf({ pid }: ProcessIdentity): ProcessIdentity[] {
    const pids = readIfAlive(pid, `task/${pid}/children`)?.match(/\d+/g) ?? [];
    return pids.flatMap((child) => identify(Number(child)) ?? []);
}
