// Runs one history, and then checks that the cluster converges.
import { annotations } from "../../agent/contract/metadata";
import { oldPeerCertificate, takeOverSpec } from "./etcd/old-cluster";
import type { Event, History } from "./history";
import { checkWritesResume } from "./invariants/availability";
import { checkDisks } from "./invariants/data";
import { untrueLabels } from "./invariants/labels";
import { shortfall } from "./invariants/rollout";
import { Violation } from "./invariants/violation";
import { destroyAndUp } from "./model/destroy";
import { apply } from "./model/events";
import { startJob } from "./model/job";
import { runCalmly, runUnevenly, startInfrastructure } from "./model/rounds";
import { createObjects } from "./model/stack";
import { type Servers, World } from "./model/world";

export type Engine = (world: World) => Servers;

export interface Outcome {
    trace: string[];
    /** A broken invariant, or an error in the agent or in a fake. */
    failure?: Error;
}

async function awaitReplacement(world: World): Promise<void> {
    // Without this, a failing history would shrink to one whose cluster was never bootstrapped.
    if (world.verdict !== "succeeded") return;
    if (!(await runCalmly(world, () => !world.replacements.unfinished()))) throw world.replacements.unfinished()!;
}

async function happen(world: World, event: Event, reckless = true): Promise<void> {
    const start = world.seconds;
    world.tell(`> ${JSON.stringify(event)}`);
    if (event.do === "run") await runUnevenly(world, event.rounds, event.salt);
    else if (event.do === "await-update") await runCalmly(world, () => !world.job);
    else if (event.do === "destroy") await destroyAndUp(world, event.lost);
    else if (event.do === "expect-writes") await checkWritesResume(world, event.strictly);
    else if (event.do === "await-time") await runCalmly(world, () => world.seconds >= start + event.seconds);
    else if (event.do === "await-orphan") await runCalmly(world, () => world.orphans.length > 0);
    else if (event.do === "await-replacement") await awaitReplacement(world);
    else apply(world, event, reckless);
    checkDisks(world);
}

function stateOf(world: World): string {
    const states = world.members.flatMap(({ name }) => {
        const pod = world.api.find("pods", name);
        return pod ? [`${name}: ${pod.metadata?.annotations?.[annotations.state]}`] : [];
    });
    return [shortfall(world), `The update ${world.verdict ?? `is ${world.progress}`}`, ...states].join(". ");
}

/** Ends the faults, and gives the cluster no more help than it is entitled to. */
async function converge(world: World): Promise<void> {
    const isSettled = (): boolean => world.verdict === "succeeded" && !shortfall(world);
    async function settlesAfter(...events: Event[]): Promise<boolean> {
        for (const event of events) await happen(world, event);
        if (await runCalmly(world, () => isSettled() && !untrueLabels(world))) return true;
        if (isSettled()) throw new Violation("the labels of a settled cluster are true", untrueLabels(world)!);
        return false;
    }

    const wasUpToDate = world.verdict === "succeeded";
    if (await settlesAfter({ do: "heal" })) return;
    if (wasUpToDate && !world.majorityWasLost) throw new Violation("the cluster heals by itself", stateOf(world));
    if (await settlesAfter({ do: "up", change: "retry" })) return;
    // The agent keeps corrupt data for as long as a new template could be to blame instead.
    const discards = world.members.flatMap(({ data }, member): Event[] =>
        data?.corrupt ? [{ do: "delete-claim", member }] : [],
    );
    if (discards.length > 0 && (await settlesAfter(...discards, { do: "up", change: "retry" }))) return;
    if (world.majorityWasLost) {
        if (await settlesAfter({ do: "up", change: "recover" })) return;
        const deletions = world.members.map((_, member): Event => ({ do: "delete-claim", member }));
        if (/delete every member's claim/.test(world.progress) && (await settlesAfter(...deletions))) return;
    }
    throw new Violation("a corrected update repairs the cluster", stateOf(world));
}

function begin(world: World): void {
    createObjects(world);
    startInfrastructure(world);
    startJob(world);
}

/** Three members, once their first update has ended. */
export async function bootstrappedWorld(engine: Engine): Promise<World> {
    const world = new World(engine, 3);
    begin(world);
    await runCalmly(world, () => !world.job);
    return world;
}

export async function simulate(engine: Engine, history: History): Promise<Outcome> {
    // The scheduler never returns to Node's event loop, which mocha needs for its reports.
    await new Promise(setImmediate);
    const world = new World(engine, history.replicas);
    world.spec.replaceLostMembersAfterSeconds = history.replaceAfterSeconds;
    world.countsUnfenced = history.countsUnfenced;
    if (history.old) {
        Object.assign(world, { old: history.old, oldPeerSecret: await oldPeerCertificate() });
        world.spec.takeOver = takeOverSpec(history.old);
        world.servers.startOldCluster!();
    }
    let failure: Error | undefined;
    try {
        begin(world);
        for (const event of history.events) await happen(world, event, history.reckless);
        await converge(world);
    } catch (error) {
        failure = error as Error;
    }
    return {
        failure,
        get trace() {
            return world.trace.map(({ ms, line }) =>
                line.startsWith(">") ? line : `${(ms / 1000).toFixed(1).padStart(8)} ${line}`,
            );
        },
    };
}
