// Faults of one container that last, while the rest of its pod runs. `liftAllFaults` does not know of them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { findCgroup, processesIn } from "../node/cgroups";
import type { Pod } from "./objects";
import { containerPids } from "./pods";

const commandOf = (pid: number): string => readFileSync(`/proc/${pid}/cmdline`, "utf8");

/** Processes and cgroups come and go with their containers. */
function unlessGone(work: () => void): void {
    try {
        work();
    } catch (error) {
        if (!["ENOENT", "ENODEV", "ESRCH"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
}

/** Stops a container's processes with SIGSTOP, until the result is called or the kubelet kills them. */
export function suspendContainer(pod: Pod, container: string): () => void {
    const pids = containerPids(pod, container);
    for (const pid of pids) process.kill(pid, "SIGSTOP");
    return () => pids.forEach((pid) => unlessGone(() => process.kill(pid, "SIGCONT")));
}

/** Kills a container whenever it starts in that pod, until the result is called or this process ends. */
export function keepKilling(pod: Pod, container: string): () => void {
    const [[first], cgroup] = [containerPids(pod, container), findCgroup(`pod${pod.uid}`)];
    if (first === undefined || cgroup === undefined) throw new Error(`The pod ${pod.name} is not running.`);
    // A restarted container has a new ID, which the API server learns only once it has run for a while.
    const command = commandOf(first);
    const killOnce = (): void =>
        unlessGone(() => {
            const containers = readdirSync(cgroup, { withFileTypes: true }).filter((entry) => entry.isDirectory());
            for (const pid of containers.flatMap(({ name }) => processesIn(join(cgroup, name))))
                if (commandOf(pid) === command) process.kill(pid, "SIGKILL");
        });
    killOnce();
    const timer = setInterval(killOnce, 50).unref();
    return () => clearInterval(timer);
}
