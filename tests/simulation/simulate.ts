import { type Event, type History, historyOf } from "./history";
import { apply } from "./model/events";
import { checkDisks, shortfall, Violation } from "./model/invariants";
import { startJob } from "./model/job";
import { runCalmly, runUnevenly, write } from "./model/scheduler";
import { type Engine, type Rules, World } from "./model/world";
import { Random } from "../support/random";
import { shrink } from "./shrink";

export interface Subject {
    engine: (world: World) => Engine;
    rules: Rules;
}

function happen(world: World, event: Event, reckless = true): void {
    world.tell(`> ${JSON.stringify(event)}`);
    if (event.do === "run") runUnevenly(world, event.rounds, event.salt);
    else apply(world, event, reckless);
    checkDisks(world);
}

function stateOf(world: World): string {
    const states = world.members.flatMap(({ name, pod }) => (pod ? [`${name}: ${pod.facts.fault ?? pod.state}`] : []));
    return [shortfall(world), `The update ${world.verdict ?? `is ${world.awaited}`}`, ...states].join(". ");
}

/** Ends the faults, and gives the cluster no more help than it is entitled to. */
function converge(world: World): void {
    const settles = (): boolean => runCalmly(world, () => world.verdict === "succeeded" && !shortfall(world));
    const settlesAfter = (...events: Event[]): boolean => (events.forEach((event) => happen(world, event)), settles());
    const wasUpToDate = world.verdict === "succeeded";
    if (settlesAfter({ do: "heal" })) return;
    if (wasUpToDate && !world.majorityWasLost) throw new Violation("the cluster heals by itself", stateOf(world));
    if (settlesAfter({ do: "up", change: "retry" })) return;
    // The agent keeps corrupt data for as long as a new template could be to blame instead.
    const corrupt = world.members.findIndex(({ data }) => data?.corrupt);
    const discard: Event = { do: "delete-claim", member: corrupt };
    if (corrupt >= 0 && settlesAfter(discard, { do: "up", change: "retry" })) return;
    if (world.majorityWasLost) {
        if (settlesAfter({ do: "up", change: "recover" })) return;
        const deletions = world.members.map((_, member): Event => ({ do: "delete-claim", member }));
        if (/delete every member's claim/.test(world.awaited) && settlesAfter(...deletions)) return;
    }
    throw new Violation("a corrected update repairs the cluster", stateOf(world));
}

export function simulate({ engine, rules }: Subject, history: History): { world: World; violation?: Violation } {
    const world = new World(engine, rules, history.replicas);
    try {
        startJob(world);
        for (const event of history.events) happen(world, event, history.reckless);
        converge(world);
        write(world, new Random(0));
        return { world };
    } catch (error) {
        if (error instanceof Violation) return { world, violation: error };
        throw error;
    }
}

/** The seed of a history that fails, its shortest form, and what happened in that. */
export function explain(subject: Subject, seed: number, { promised }: Violation): string {
    const shortest = shrink(historyOf(seed), (history) => simulate(subject, history).violation?.promised === promised);
    const { world, violation } = simulate(subject, shortest);
    const heading = `Seed ${seed}. ${violation!.message}\nShortest history: ${JSON.stringify(shortest)}`;
    return [heading, ...world.trace.slice(0, 300).map((line) => (line.startsWith(">") ? line : `    ${line}`))].join(
        "\n",
    );
}
