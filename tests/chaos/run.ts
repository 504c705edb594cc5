import { liftAllFaults } from "../../sandbox/faults";
import { messageOf } from "../../sandbox/support/wait";
import { Scenario } from "../cluster/support/scenario";
import { judge } from "./history";
import { type Measurement, tableOf } from "./pauses";
import { type Plan, roundsOf } from "./plan";
import { Round, say } from "./round";
import { Subject } from "./subject";

export async function runChaos(plan: Plan) {
    const { engine, seed, storage, proxy, minutes } = plan;
    const scenario = new Scenario(`chaos-${engine}`);
    const subject = new Subject(engine, scenario, storage, proxy);
    const { cluster, writers } = subject;
    const summary = { engine, seed, storage, proxy, faults: 0, acknowledged: 0, lost: 0, problems: [] as string[] };
    const checked = (work: () => Promise<unknown>) => work().catch((error) => summary.problems.push(messageOf(error)));
    const measurements: Measurement[] = [];

    say(`chaos for ${engine}, with seed ${seed} and ${storage} volumes`);
    await checked(async () => {
        await scenario.addNamespace(scenario.namespace);
        await subject.declared().up();
        await subject.startWriters(minutes + 30 + (plan.holdSeconds ?? 0) / 60);
        const [rounds, end] = [roundsOf(plan), Date.now() + minutes * 60_000];
        while (Date.now() < end && summary.faults < plan.faults) {
            const [draws, round] = [rounds.next().value, new Round(subject, plan.holdSeconds)];
            await round.play(draws).finally(() => {
                summary.faults += draws.length;
                summary.problems.push(...round.problems);
                measurements.push(...round.measurements);
            });
            const pauses = round.measurements.map(({ seconds }) => `${seconds.toFixed(1)} s`);
            say(`whole again, with ${subject.replicas} members. Time to the next write: ${pauses.join(", ")}`);
        }
    });
    if (summary.problems.length > 0) {
        await checked(liftAllFaults);
        await scenario.dump();
    }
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
    const nextWrite = tableOf(measurements);
    console.log("The time to the next write:");
    console.table(nextWrite);
    return { ...summary, nextWrite };
}
