import { setTimeout as sleep } from "node:timers/promises";
import { IMAGES } from "../../sandbox";
import type { Members } from "../../sandbox/clients/members";
import { removePod, startPod } from "../../sandbox/clients/pod";
import { containerPids, findPod } from "../../sandbox/faults";
import type { Figure } from "../figures";
import { anonymousMegabytes, ticks } from "../processes";

const seconds = 30;

/** One value for each member, beside a Node that does nothing. */
export async function idleSidecars(engine: string, members: Members): Promise<Figure[]> {
    const { kubectl } = members;
    await startPod(kubectl, {
        name: "node",
        image: IMAGES.node,
        command: ["node", "-e", "setInterval(() => {}, 250)"],
    });
    const pidOf = async (pod: string, container: string): Promise<number> =>
        containerPids(await findPod(kubectl.namespace, pod), container)[0] ?? 0;
    const pids = [
        await pidOf("node", "client"),
        ...(await Promise.all((await members.names()).map((member) => pidOf(member, "agent")))),
    ];
    await sleep(10_000);
    const before = pids.map(ticks);
    await sleep(seconds * 1000);
    const figure = (what: string, unit: string, most: number, [bare = 0, ...quorate]: number[]): Figure => ({
        name: `${engine} sidecar when idle: ${what}`,
        unit,
        quorate,
        baseline: { name: "Node alone", values: [bare] },
        target: { most },
    });
    const figures = [
        figure("anonymous memory", "MB", 40, pids.map(anonymousMegabytes)),
        figure(
            "processor",
            "% of a core",
            1,
            pids.map((pid, index) => (ticks(pid) - (before[index] ?? 0)) / seconds),
        ),
    ];
    await removePod(kubectl, "node");
    return figures;
}
