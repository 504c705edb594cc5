import { setTimeout as sleep } from "node:timers/promises";
import type { Members } from "../../sandbox/clients/members";
import { pidOf } from "../bystander";
import type { Figure } from "../figures";
import { anonymousMegabytes, ticks } from "../processes";

const seconds = 30;

/** One value for each member, beside a Node that does nothing. */
export async function idleSidecars(engine: string, members: Members, bystander: number): Promise<Figure[]> {
    const sidecars = (await members.names()).map((member) => pidOf(members.kubectl, member, "agent"));
    const pids = [bystander, ...(await Promise.all(sidecars))];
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
    return [
        figure("anonymous memory", "MB", 40, pids.map(anonymousMegabytes)),
        figure(
            "processor",
            "% of a core",
            1,
            pids.map((pid, index) => (ticks(pid) - (before[index] ?? 0)) / seconds),
        ),
    ];
}
