import { setTimeout as sleep } from "node:timers/promises";
import { liftAllFaults } from "../../sandbox/faults";
import { messageOf } from "../../sandbox/support/wait";
import { Scenario } from "../cluster/support/scenario";
import { Random } from "../support/random";
import { type Fault, faults } from "./faults";
import { judge } from "./history";
import { Subject } from "./subject";

export interface Plan {
    engine: Subject["engine"];
    seed: number;
    /** No round begins once either is reached. */
    minutes: number;
    faults: number;
}

/** The kubelet waits up to five minutes before it restarts a container that has often died. */
const healingSeconds = 420;

const deck = faults.flatMap((fault) => Array<Fault>(fault.weight).fill(fault));
const say = (line: string) => console.log(`${new Date().toISOString().slice(11, 19)} ${line}`);

/** Up to four faults that overlap. All is drawn beforehand, so that a seed always gives the same rounds. */
function drawRound(random: Random) {
    let atMs = 0;
    return Array.from({ length: 1 + random.below(4) }, (_, index) => ({
        fault: random.pick(deck.filter(({ opensRound }) => index === 0 || !opensRound)),
        atMs: index === 0 ? 0 : (atMs += 1000 + random.below(6000)),
        aimsAtLeader: random.oneIn(2),
        ordinal: random.below(15),
        lastingMs: 2000 + random.below(13_000),
        variant: random.oneIn(2),
    }));
}

async function playRound(subject: Subject, round: ReturnType<typeof drawRound>, count: (name: string) => void) {
    const { cluster, project } = subject;
    const [members, leader] = [await cluster.names(), await cluster.leader()];
    const strikes = round.map(async ({ fault, atMs, aimsAtLeader, ordinal, ...manner }) => {
        await sleep(atMs);
        const victim = aimsAtLeader ? leader : members[ordinal % members.length];
        let landed = false;
        const struck = () => {
            landed = true;
            count(fault.name);
            say(
                `${fault.name} (${victim}${victim === leader ? ", which led" : ""}, ${manner.lastingMs} ms, ${manner.variant})`,
            );
        };
        await fault.strike({ subject, members, victim, ...manner, struck }).catch((error) => {
            if (landed) throw error;
            say(`missed: ${fault.name} (${messageOf(error).split("\n").at(-1).slice(0, 100)})`);
        });
    });
    const results = await Promise.allSettled(strikes);
    await liftAllFaults();
    for (const result of results) if (result.status === "rejected") throw result.reason;
    if (subject.unfinished) {
        await project.run("cancel", "--yes");
        await subject.pastBackOff(healingSeconds);
        await project.up();
        subject.unfinished = false;
    }
    await subject.healed(healingSeconds);
    say(`whole again, with ${subject.replicas} members`);
}

export async function runChaos(plan: Plan) {
    const { engine, seed, minutes } = plan;
    const scenario = new Scenario(`chaos-${engine}`);
    const subject = new Subject(engine, scenario);
    const { cluster, writers } = subject;
    const summary = { engine, seed, faults: 0, acknowledged: 0, lost: 0, kinds: {}, problems: [] as string[] };
    const checked = (work: () => Promise<unknown>) => work().catch((error) => summary.problems.push(messageOf(error)));
    const count = (name: string) => {
        summary.faults++;
        summary.kinds[name] = (summary.kinds[name] ?? 0) + 1;
    };

    say(`chaos for ${engine}, with seed ${seed}`);
    await checked(async () => {
        await scenario.addNamespace(scenario.namespace);
        await subject.declared().up();
        await subject.startWriters(minutes + 30);
        const [random, end] = [new Random(seed), Date.now() + minutes * 60_000];
        while (Date.now() < end && summary.faults < plan.faults) await playRound(subject, drawRound(random), count);
    });
    if (summary.problems.length > 0) await scenario.dump();
    // Also after a failure, since a lost write would be the worse news.
    await checked(async () => {
        const { problems = [], ...counts } = (await subject.consistency?.judge()) ?? {};
        Object.assign(summary, counts).problems.push(...problems);
    });
    await checked(async () => {
        const tallies = await Promise.all(writers.map((writer) => writer.stop()));
        const stored = {};
        for (const member of await cluster.names())
            await checked(async () => (stored[member] = await cluster.stored(member)));
        const { problems, ...counts } = judge(tallies, stored);
        Object.assign(summary, counts).problems.push(...problems);
        if (summary.problems.length > 0) return;
        await cluster.verify(tallies.flatMap(({ acknowledged }) => acknowledged));
        await subject.project.expectNoDiff();
    });
    await checked(() => scenario.end());
    return summary;
}
