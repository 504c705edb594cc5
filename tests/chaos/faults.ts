import { setTimeout as sleep } from "node:timers/promises";
import {
    containerPids,
    cutNetwork,
    emptyVolume,
    fillVolume,
    findPod,
    freezePod,
    killContainer,
    restoreNetwork,
    startApiServer,
    stopApiServer,
    thawPod,
} from "../../sandbox/faults";
import type { Running } from "../../sandbox/project";
import { waitFor } from "../../sandbox/support/wait";
import type { Subject } from "./subject";

export interface Strike {
    subject: Subject;
    members: string[];
    victim: string;
    /** How long a fault lasts that does not end by itself. */
    lastingMs: number;
    /** Which of a fault's two forms to take. */
    variant: boolean;
    /** To be called once the fault is in place. An error before that means that an earlier fault took its target away. */
    struck(): void;
}

export interface Fault {
    name: string;
    weight: number;
    /** Whether it strikes only a whole cluster, since a second lost volume is more than Quorate promises to survive. */
    opensRound?: true;
    strike(strike: Strike): Promise<unknown>;
}

const podOf = ({ subject, victim }: Strike, member = victim) => findPod(subject.scenario.namespace, member);

const sudden = (name: string, weight: number, hit: (strike: Strike) => Promise<unknown>): Fault => ({
    name,
    weight,
    strike: (strike) => hit(strike).then(strike.struck),
});

/** `inject` returns the way to lift it. */
const lasting = (name: string, weight: number, inject: (strike: Strike) => Promise<() => unknown>): Fault => ({
    name,
    weight,
    async strike(strike) {
        const lift = await inject(strike);
        strike.struck();
        await sleep(strike.lastingMs);
        await lift();
    },
});

/** A `pulumi up` that scales or restarts, and what is done to it while it runs. */
const update = (
    name: string,
    weight: number,
    meddle?: (strike: Strike, running: Running) => Promise<unknown>,
): Fault => ({
    name,
    weight,
    opensRound: true,
    async strike(strike) {
        const { subject, variant } = strike;
        if (variant) subject.replicas = subject.replicas === 3 ? 5 : 3;
        else subject.restarts++;
        const running = await subject.declared().startUp();
        strike.struck();
        let ended = false;
        const result = running.result.finally(() => (ended = true));
        await waitFor("the update's Job to start", 300, () => ended || /found "waiting/.test(running.output()));
        if (!ended) await meddle?.(strike, running);
        const { ok, output } = await result;
        subject.unfinished = !ok;
        if (!ok)
            console.log(
                `      the update did not end: ${/error: .*/.exec(output)?.[0].slice(0, 300) ?? "it was killed"}`,
            );
    },
});

export const faults: Fault[] = [
    sudden("kill the server", 5, async (strike) => killContainer(await podOf(strike), strike.subject.engine)),
    sudden("kill the agent", 4, async (strike) => killContainer(await podOf(strike), "agent")),
    sudden("delete the pod", 5, ({ subject, victim, variant }) =>
        subject.scenario.kubectl.run(["delete", "pod", victim, "--wait=false", ...(variant ? ["--now"] : [])]),
    ),
    sudden("delete all pods", 1, ({ subject, members }) =>
        subject.scenario.kubectl.run(["delete", "pod", ...members, "--wait=false", "--ignore-not-found"]),
    ),
    sudden("kill all servers", 1, async (strike) => {
        const pods = await Promise.all(strike.members.map((member) => podOf(strike, member)));
        // All are found first, so that a strike that misses has hit none.
        for (const pid of pods.flatMap((pod) => containerPids(pod, strike.subject.engine)))
            process.kill(pid, "SIGKILL");
    }),
    {
        ...sudden("wipe the volume", 10, ({ subject: { cluster, engine, scenario }, victim, variant }) =>
            variant ? emptyVolume(scenario.namespace, victim, `data-${victim}`, engine) : cluster.loseVolumes(victim),
        ),
        opensRound: true,
    },
    lasting("freeze the pod", 5, async (strike) => {
        const pod = await podOf(strike);
        await freezePod(pod);
        return () => thawPod(pod);
    }),
    lasting("cut the pod off", 4, async (strike) => {
        const pod = await podOf(strike);
        await cutNetwork(pod, { keepControlPlane: strike.variant });
        return () => restoreNetwork(pod);
    }),
    lasting("cut the pod off from one peer", 2, async (strike) => {
        const others = strike.members.filter((member) => member !== strike.victim);
        const [pod, peer] = await Promise.all([podOf(strike), podOf(strike, others.at(strike.variant ? 0 : -1))]);
        await cutNetwork(pod, { from: [peer] });
        return () => restoreNetwork(pod);
    }),
    lasting("fill the disk", 3, ({ subject, victim }) => fillVolume(subject.scenario.namespace, `data-${victim}`)),
    lasting("stop the API server", 2, () => stopApiServer().then(() => startApiServer)),
    update("pulumi up", 1),
    update("pulumi up, killed", 2, async ({ lastingMs }, running) => {
        if (!(await Promise.race([running.result, sleep(lastingMs / 2)]))) running.kill();
    }),
    update("pulumi up, whose Job is killed", 2, async ({ subject, lastingMs }) => {
        await sleep(lastingMs / 2);
        const { kubectl, namespace } = subject.scenario;
        const killJob = async () => {
            const [{ metadata }] = await kubectl.list<any>("pods", `job-name=${subject.cluster.cluster}-update`);
            killContainer(await findPod(namespace, metadata.name), "update");
        };
        await killJob().catch(() => console.log("      its Job could not be reached"));
    }),
];
