// Gives the world's processes their turns, and a client its writes.
import { Random } from "../../support/random";
import { acknowledge, checkDisks } from "./invariants";
import { controlStatefulSet } from "./kubernetes";
import { Process } from "./process";
import type { World } from "./world";

/** Longer than any patience of the agent's. */
const quietSeconds = 200;
const mostRounds = 1500;

function processesOf(world: World, random: Random): Process[] {
    const processes = [
        new Process("controller", () => controlStatefulSet(world)),
        new Process("servers", () => world.engine.replicate(random)),
    ];
    if (world.job) processes.push(world.job);
    for (const { pod } of world.members) if (pod) processes.push(pod.kubelet, ...pod.agent);
    return processes;
}

function isAlive({ job, members }: World, process: Process): boolean {
    if (process === job || process.name === "controller" || process.name === "servers") return true;
    return members.some(({ pod }) => pod?.kubelet === process || pod?.agent.includes(process));
}

/** Every member is tried, as by a client that goes round the Services. */
export function write(world: World, random: Random): void {
    for (const member of world.members) {
        const log = world.engine.write(member, random);
        if (log) acknowledge(world, member, log);
    }
}

function advance(world: World, process: Process, turns: number, random: Random): void {
    for (let ended = false; turns > 0 && !ended && isAlive(world, process); turns--) {
        const { changes } = world;
        ended = process.turn();
        if (world.changes === changes) continue;
        checkDisks(world);
        if (random.oneIn(2)) write(world, random);
    }
}

/** Processes run at uneven speeds, and one may stand still throughout, with whatever it has observed. */
export function runUnevenly(world: World, rounds: number, salt: number): void {
    const random = new Random(salt);
    const heldUp = random.oneIn(3) ? random.pick(processesOf(world, random)).name : undefined;
    const pace = random.pick([1, 1, 5]);
    if (heldUp) world.tell(`${heldUp}: is held up`);
    for (; rounds > 0; rounds--) {
        const processes = processesOf(world, random);
        while (processes.length > 0) {
            const [process] = processes.splice(random.below(processes.length), 1);
            if (process!.name !== heldUp) advance(world, process!, random.pick([0, 1, 2, 9, 9, 9]), random);
        }
        write(world, random);
        world.seconds += pace;
    }
}

/** Runs everything in turn until the goal is reached, or until nothing happens any more. */
export function runCalmly(world: World, isDone: () => boolean): boolean {
    const random = new Random(0);
    for (let round = 0, quiet = 0; round < mostRounds && quiet < 2 * quietSeconds; round++) {
        const { changes } = world;
        for (const process of processesOf(world, random)) advance(world, process, 9, random);
        if (isDone()) return true;
        // Time passes ever faster while all are waiting.
        const pause = world.changes === changes ? Math.ceil((quiet + 1) / 2) : 1;
        quiet = world.changes === changes ? quiet + pause : 0;
        world.seconds += pause;
    }
    return false;
}
