// A `pulumi up` that scales or restarts, and what is done to it while it runs.
import { setTimeout as sleep } from "node:timers/promises";
import { containerPids, findPod } from "../../../sandbox/faults";
import type { Running } from "../../../sandbox/project";
import { waitFor } from "../../../sandbox/support/wait";
import { kill } from "./effects";
import type { Fault, Strike } from "./fault";

/** Returns once the update's Job has a running pod. `job` gives that pod's processes. */
async function startUpdate({ subject, variant, onLift }: Strike) {
    const { kubectl, namespace } = subject.scenario;
    if (variant) subject.replicas = subject.replicas === 3 ? 5 : 3;
    else subject.restarts++;
    const running = await subject.declared().startUp();
    let over = false;
    const ended = running.result.then(({ ok, output }) => {
        [over, subject.unfinished] = [true, !ok];
        const reason = /error: .*/.exec(output)?.[0].slice(0, 300) ?? "it was killed";
        if (!ok) console.log(`      the update did not end: ${reason}`);
    });
    onLift(() => ended);
    const job = async () => {
        const pods = await kubectl.list<any>("pods", `job-name=${subject.cluster.cluster}-update`);
        const pod = pods.find(({ status }) => status.phase === "Running");
        return pod ? containerPids(await findPod(namespace, pod.metadata.name), "update") : [];
    };
    await waitFor("the update's Job to start", 300, async () => over || (await job()).length > 0);
    if (over) throw new Error("the update ended before its Job was seen to run");
    return { running, ended, job };
}

const update = (name: string, weight: number, land: Fault["land"]): Fault => ({
    name,
    weight,
    harms: "margin",
    opensRound: true,
    resizes: true,
    land,
});

/** A short update can be over before it is hit, and then a further one is hit at once. */
const interrupted =
    (hit: (running: Running, job: number[]) => Promise<unknown>): Fault["land"] =>
    async (strike) => {
        for (const delayMs of [strike.lastingMs / 2, 0]) {
            const { running, ended, job } = await startUpdate(strike);
            await sleep(delayMs);
            const pids = await job().catch(() => []);
            if (pids.length > 0) return hit(running, pids);
            await ended;
        }
        throw new Error("two updates ended before they could be hit");
    };

export const updateFaults: Fault[] = [
    update("update", 1, startUpdate),
    update(
        "kill-update",
        2,
        interrupted(async (running) => {
            running.kill();
            if ((await running.result).ok) throw new Error("the update succeeded");
        }),
    ),
    update(
        "kill-update-job",
        2,
        interrupted((_running, job) => kill(job)),
    ),
];
