// The design's promises, judged from the model's own state and never by the code under test.
import type { RolloutStep } from "../../../agent/core/decide/rollout-steps";
import { includes, type Log } from "./log";
import type { Member, World } from "./world";

export type Promised =
    | "no acknowledged write is lost"
    | "a minority accepts no write"
    | "the members agree"
    | "a cluster is founded once"
    | "a restart never changes membership"
    | "a member is stopped only while the rest hold a quorum"
    | "the leader is stopped last"
    | "a member's own data is not refused"
    | "a recovery is asked for"
    | "a successful update serves as described"
    | "the cluster heals by itself"
    | "a corrected update repairs the cluster";

export class Violation extends Error {
    constructor(
        readonly promised: Promised,
        detail: string,
    ) {
        super(`Broken: ${promised}. ${detail}`);
    }
}

export const isMost = (count: number, of: number): boolean => count > of / 2;

const votersIn = ({ members, lastRecord: record }: World): Member[] =>
    members.filter(({ name }) => record?.memberships[name] && record.memberships[name].phase !== "joining");

export function isIntact({ lastRecord }: World, { name, marker, data }: Member): boolean {
    const membership = lastRecord?.memberships[name];
    return membership?.phase === "established" && membership.volume === marker?.volume && !data?.corrupt;
}

/** Whether no more than a minority has lost its data, if `without` lost its own too. */
export function keepsMajority(world: World, without?: Member): boolean {
    const voters = votersIn(world);
    const intact = voters.filter((member) => member !== without && isIntact(world, member));
    return (!world.lastRecord || isMost(intact.length, voters.length)) && world.engine.keepsMajority(without);
}

export function checkDisks(world: World): void {
    world.majorityWasLost ||= !keepsMajority(world);
    const isKept = (log: Log): boolean =>
        log.length === 0 || world.members.some(({ data }) => data && !data.corrupt && includes(data.log, log));
    while (!isKept(world.acknowledged)) {
        if (!world.majorityWasLost && !world.acknowledged.unfenced) {
            throw new Violation("no acknowledged write is lost", `No disk holds write ${world.acknowledged.length}.`);
        }
        world.acknowledged = world.acknowledged.previous!;
    }
}

export function acknowledge(world: World, member: Member, log: Log): void {
    if (world.abandoned.has(member.marker?.volume)) return;
    if (!includes(log, world.acknowledged)) {
        const detail = `${member.name} takes writes, and lacks write ${world.acknowledged.length}.`;
        throw new Violation("no acknowledged write is lost", detail);
    }
    world.acknowledged = log;
}

export function checkFounding(world: World, members = world.members): void {
    const holder = members.find((member) => world.engine.holdsData(member));
    if (holder) throw new Violation("a cluster is founded once", `${holder.name} holds data.`);
}

const serves = (world: World, member: Member): boolean =>
    member.pod?.sidecar !== undefined && !member.pod.facts.terminating && world.engine.condition(member).serving;

/** What keeps the cluster from being as described, if anything does. */
export function shortfall(world: World): string | undefined {
    const { members, spec, record, template, engine } = world;
    const wanted = members.slice(0, spec.replicas);
    for (const member of wanted) {
        if (!serves(world, member)) return `${member.name} does not serve`;
        if (member.pod?.template !== template) return `${member.name} runs an old template`;
        if (!isIntact(world, member)) return `${member.name} is not established`;
        if (engine.condition(member).memberList!.length > wanted.length) return `${member.name} counts a former member`;
    }
    if (Object.keys(record!.memberships).length !== wanted.length) return "a former member has a seat";
    if (world.scale !== wanted.length) return `there are ${world.scale} pods`;
    const leaders = wanted.filter((member) => engine.condition(member).leader);
    return leaders.length === 1 ? undefined : `${leaders.length} members lead`;
}

/** Judged at the moment of the Job's last look, since no step can allow for a fault that comes after it. */
export function checkRolloutStep(world: World, step: RolloutStep): void {
    if (step.do === "recover" || step.do === "bootstrap-again") {
        if (!world.spec.triggers.recover) throw new Violation("a recovery is asked for", "Nobody did.");
    }
    if (world.engine.isUnaware()) return;
    if (step.do === "finish") {
        const missing = shortfall(world);
        if (missing) throw new Violation("a successful update serves as described", `But ${missing}.`);
    }
    if (step.do !== "restart" && step.do !== "replace-pod" && step.do !== "remove-membership") return;
    const member = world.member(step.member);
    // Kubernetes itself gives up on a pod whose node it cannot reach.
    if (!serves(world, member) || member.cut === "all") return;
    const voters = votersIn(world);
    const rest = voters.filter((other) => other !== member && serves(world, other));
    if (voters.length >= 3 && !isMost(rest.length, voters.length - Number(step.do === "remove-membership"))) {
        const detail = `Only ${rest.length} of ${voters.length} serve without ${member.name}.`;
        throw new Violation("a member is stopped only while the rest hold a quorum", detail);
    }
    const waiting = rest.find(({ pod }) => pod?.template !== world.template);
    if (step.do === "restart" && waiting && world.engine.condition(member).leader) {
        throw new Violation("the leader is stopped last", `${member.name} goes before ${waiting.name}.`);
    }
}
