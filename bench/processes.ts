import { readFileSync } from "node:fs";

/** A file of a process under /proc, which is empty once the process has ended. */
export function readProcess(pid: number | string, file: string): string {
    try {
        return readFileSync(`/proc/${pid}/${file}`, "utf8");
    } catch {
        return "";
    }
}

export function anonymousMegabytes(pid: number): number {
    return (Number(/RssAnon:\s+(\d+)/.exec(readProcess(pid, "status"))?.[1] ?? 0) * 1024) / 1e6;
}

/** Processor time in hundredths of a second, which over one second is a percentage of a core. */
export function ticks(pid: number): number {
    const fields = readProcess(pid, "stat").split(") ")[1]?.split(" ") ?? [];
    return Number(fields[11]) + Number(fields[12]);
}
