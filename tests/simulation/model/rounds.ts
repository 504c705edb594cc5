// How time passes: unevenly during a history, and calmly after it.
import { Random } from "../../support/random";
import { write } from "./client";
import { controlStatefulSet } from "./controller";
import { runKubelet } from "./kubelet";
import { Process } from "./scheduler";
import type { World } from "./world";

/** Longer than any timeout of the agent's, but for the update's own. */
const quietSeconds = 150;
/** A sidecar distrusts an observation that is 5 s old, so a longer round would be a fault of its own. */
const longestRoundMs = 4000;
const mostRounds = 1000;

/** Starts all that runs with no agent: the controller, the kubelets, and the servers' own protocol. */
export function startInfrastructure(world: World): void {
    const { scheduler } = world;
    new Process(scheduler, "controller").eachRound(() => controlStatefulSet(world));
    new Process(scheduler, "servers").eachRound(() => world.servers.replicate(scheduler.random));
    for (const { name } of world.members) {
        new Process(scheduler, `${name} kubelet`).eachRound(() => {
            for (const member of world.nodes) if (member.name === name) runKubelet(world, member);
        });
    }
}

function anyProcess({ members, job }: World, random: Random): string {
    const ofMembers = members.flatMap(({ name, pod }) => (pod ? [name, `${name} watches`, `${name} kubelet`] : []));
    return random.pick(["controller", "servers", ...(job ? ["job", "job"] : []), ...ofMembers]);
}

/** Requests and replies are late, and one process may stand still from any of its port calls to the end. */
export async function runUnevenly(world: World, rounds: number, salt: number): Promise<void> {
    const { scheduler } = world;
    const random = (scheduler.random = new Random(salt));
    const roundMs = random.pick([500, 1000, 1000, 3000]);
    scheduler.delayOdds = random.pick([0, 100, 40, 15]);
    if (random.oneIn(3)) {
        scheduler.heldUp = { name: anyProcess(world, random), afterTasks: random.below(random.pick([1, 20, 100])) };
        world.log(`${scheduler.heldUp.name}: is held up after ${scheduler.heldUp.afterTasks} turns`);
        if (world.job && scheduler.heldUp.name === "job" && rounds * roundMs > 10_000) world.job.mayLoseLease = true;
    }
    for (; rounds > 0; rounds--) {
        await scheduler.round(roundMs);
        write(world);
    }
    scheduler.heldUp = undefined;
}

/** Runs with no delays until the goal is reached, or until nothing new happens any more. */
export async function runCalmly(world: World, isDone: () => boolean): Promise<boolean> {
    const { scheduler, trace } = world;
    scheduler.random = new Random(0);
    scheduler.delayOdds = 0;
    // A loop that only repeats itself makes no progress.
    const lines = new Set<string>();
    for (let round = 0, quietMs = 0; round < mostRounds && quietMs < quietSeconds * 1000; round++) {
        const [known, traced] = [lines.size, trace.length];
        // Time passes faster while all are waiting.
        const roundMs = Math.min(Math.max(1000, quietMs), longestRoundMs);
        await scheduler.round(roundMs);
        write(world);
        if (isDone()) return true;
        for (const { line } of trace.slice(traced)) if (!/^\S+: Issued /.test(line)) lines.add(line);
        quietMs = lines.size === known ? quietMs + roundMs : 0;
    }
    return false;
}
