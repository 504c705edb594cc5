// An update's next step in a cluster that takes another over, or did. It lets through the ordinary step where it can.
import type { EtcdSpec } from "../../../contract/etcd";
import { isReversible, type TakeOverPhase, type TakeOverRecord, type TakeOverSpec } from "../../../contract/take-over";
import { decideRollout } from "../../../core/decide/rollout";
import { leaderOf, type RolloutObservation, type RolloutStep, timeouts } from "../../../core/decide/rollout-steps";
import { type ClusterRecord, isMajority, votersOf } from "../../../core/record";
import type { Report } from "../../../core/report";
import { etcdRollout } from "../decide";
import type { EtcdStatus } from "../observation";
import { authConflicts } from "./decide-checks";
import type { TakeOverStatus } from "./observation";
import { isSameSetup, ownSetup, peerSetupOf } from "./peer-setup";

export interface TakeOverObservation extends RolloutObservation {
    spec: EtcdSpec;
    /** With how many volumes, one after another, each member has joined during this update. */
    joins: Record<string, number>;
    /** What the old endpoints say. They are asked only when `needsOldCluster`. */
    old?: { ownListed: number; failure?: undefined } | { ownListed?: undefined; failure: string };
}

export type UpdateStep =
    | RolloutStep
    /** `waiting` is set while the pods cannot take their part in the checks. */
    | { do: "check"; waiting?: RolloutStep }
    | { do: "leave" }
    | { do: "enter-phase"; phase: TakeOverPhase };

type Begun = TakeOverObservation & { record: ClusterRecord & { takeOver: TakeOverRecord } };

const fail = (why: string): RolloutStep => ({ do: "fail", why });
const wait = (why: string): RolloutStep => ({ do: "wait", why });
const enter = (phase: TakeOverPhase): UpdateStep => ({ do: "enter-phase", phase });
const ordinary = (seen: RolloutObservation): RolloutStep => decideRollout(seen, etcdRollout);

const anyServes = ({ members }: RolloutObservation): boolean => members.some(({ report }) => report?.serving);
const statusIn = (report: Report | undefined): TakeOverStatus | undefined =>
    (report as EtcdStatus | undefined)?.takeOver;

export function needsOldCluster(seen: RolloutObservation): boolean {
    const phase = seen.record?.takeOver?.phase;
    return seen.spec.takeOver !== undefined && (phase === "abandoning" || (phase === "joining" && !anyServes(seen)));
}

export function decideTakeOver(seen: TakeOverObservation): UpdateStep {
    const { spec, record } = seen;
    const [wanted, takeOver] = [spec.takeOver, record?.takeOver];
    if (!record) {
        const step = ordinary(seen);
        if (!wanted || step.do === "restore-record") return step;
        return wanted.removeOldMembers
            ? fail(
                  "takeOver.removeOldMembers is true, but the members have not joined yet. Remove it until they have, and the clients' Service leads to them.",
              )
            : decideBeforeJoining(seen, wanted);
    }
    if (!takeOver) {
        return wanted
            ? fail(
                  "takeOver is set, but the cluster exists already, with data of its own. Remove takeOver, or take over under another name.",
              )
            : ordinary(seen);
    }
    const begun = { ...seen, record: { ...record, takeOver } };
    if (!wanted) return takeOver.phase === "complete" ? decideAfterRemoval(begun) : fail(whyStillNeeded(takeOver));
    if (wanted.abandon && !isReversible(takeOver))
        return fail("takeOver.abandon is true, but the old members are being removed or are gone. Remove it.");
    switch (takeOver.phase) {
        case "abandoned":
            return decideBeforeJoining(asIfNew(seen), wanted);
        case "abandoning":
            return decideWhileAbandoning(begun, wanted);
        case "joining":
            return wanted.abandon ? enter("abandoning") : decideBesideOld(begun, wanted);
        case "removing":
            return decideWhileRemoving(begun);
        default:
            return decideAfterRemoval(begun);
    }
}

function whyStillNeeded(takeOver: TakeOverRecord): string {
    return isReversible(takeOver)
        ? "takeOver is left out, but the volumes are from a take-over that never had its second step. Put takeOver back. To start empty, destroy the cluster and delete its claims."
        : "takeOver is left out, but the take-over is not complete. Put it back, and run pulumi up.";
}

/** The volumes of an abandoned take-over are set aside as their members join again. */
function asIfNew(seen: TakeOverObservation): TakeOverObservation {
    const members = seen.members.map(({ volumeInfo, ...member }) => ({
        ...member,
        volumeInfo: volumeInfo && { ...volumeInfo, record: undefined },
    }));
    const { bytes, className } = seen.spec.storage;
    return { ...seen, record: undefined, members, claimTemplate: { bytes, className } };
}

function stopPods({ scale, members }: RolloutObservation): RolloutStep | undefined {
    if (scale > 0) return { do: "scale", to: 0 };
    return members.some(({ pod }) => pod) ? wait("waiting for the pods to go") : undefined;
}

function decideBeforeJoining(seen: TakeOverObservation, wanted: TakeOverSpec): UpdateStep {
    if (wanted.abandon) return stopPods(seen) ?? { do: "finish", abandoned: true };
    // The checks look at the certificate that will be served, and no member runs that a new CA would restart.
    if (seen.authorityChange) return { do: "change-authority", change: seen.authorityChange };
    const step = ordinary(seen);
    if (step.do !== "wait") return step;
    const canCheck = seen.members
        .slice(0, seen.spec.replicas)
        .every(({ pod, volumeInfo }) => volumeInfo && pod?.revision === seen.podRevision && !pod.terminating);
    return canCheck ? { do: "check" } : { do: "check", waiting: step };
}

/** `triggers.recover` makes a cluster of the new members alone, which must never run beside an old one that serves. */
function guardRecovery(seen: Begun, wanted: TakeOverSpec | undefined): UpdateStep | undefined {
    const { spec, record, old } = seen;
    const token = spec.triggers.recover;
    if (!token || token === record.recovered) return undefined;
    if (anyServes(seen) || old?.ownListed !== undefined) return { do: "record", change: { recovered: token } };
    if (!isReversible(record.takeOver)) return undefined;
    if (seen.outageSeconds < timeouts.outageSeconds) return wait("making sure that the majority is lost");
    return wanted?.removeOldMembers
        ? enter("removing")
        : fail(
              "triggers.recover would part the new members from the old ones for good. Bring the old members back, or if they are gone, set takeOver.removeOldMembers too.",
          );
}

function decideWhileAbandoning(seen: Begun, wanted: TakeOverSpec): UpdateStep {
    const { old, record, scale } = seen;
    // A pod that was starting may yet add its learner, so the list counts only once the pods are gone.
    if (old?.ownListed === 0) return stopPods(seen) ?? enter("abandoned");
    if (!wanted.abandon) return enter("joining");
    // After a destroy that could not leave, the old cluster needs these votes back.
    const needed = Object.keys(record.memberships).length;
    if (old?.failure !== undefined && scale < needed) return { do: "scale", to: needed };
    return old?.failure === undefined ? { do: "leave" } : wait(`waiting for the old cluster (${old.failure})`);
}

/** After a destroy each member joins once more, and a lost volume may add another. */
const mostJoins = 3;

function decideBesideOld(seen: Begun, wanted: TakeOverSpec): UpdateStep {
    const { spec, record, old } = seen;
    const { version, auth, user } = record.takeOver;
    if (spec.version !== version)
        return fail(
            `version is ${spec.version}, but the members joined the old cluster with ${version}. Set it back, and upgrade after the take-over.`,
        );
    const [conflict] = auth ? authConflicts(spec, user) : [];
    if (conflict) return fail(conflict);
    const [again] = Object.entries(seen.joins).find(([, count]) => count > mostJoins) ?? [];
    if (again)
        return fail(
            `${again} has had to join again and again. Stop the old chart's hooks or operator, which remove members that they do not expect.`,
        );
    const recovery = guardRecovery(seen, wanted);
    if (recovery) return recovery;
    // Users and roles are the old cluster's too, which must stay as it was.
    const step = ordinary({ ...seen, provisioned: true });
    if (step.do === "wait" && old?.failure !== undefined)
        return { ...step, why: `${step.why}, and for the old cluster (${old.failure})` };
    const missing = step.do === "restart" || step.do === "remove-membership" ? neededOldMembers(seen, step) : [];
    if (missing.length === 0 && step.do !== "finish") return step;
    // Here every new member serves, and one of them leads.
    if (wanted.removeOldMembers) return enter("removing");
    return missing.length > 0 ? wait(`waiting for ${missing.join(", ")}, without which no member can be spared`) : step;
}

/** The old members that are down, if the rest would have no quorum after the step. */
function neededOldMembers({ members, record }: Begun, step: RolloutStep): string[] {
    const old = statusIn(leaderOf(members)?.report)?.oldMembers?.filter(({ learner }) => !learner) ?? [];
    const down = old.filter(({ connected }) => !connected).map(({ name }) => name);
    const voters = old.length + votersOf(record.memberships).length;
    return isMajority(voters - down.length - 1, step.do === "restart" ? voters : voters - 1) ? [] : down;
}

/** The steps that the ordinary decision reaches only once every member serves, and one leads. */
const whenAllServe: UpdateStep["do"][] = ["restart", "prepare-upgrade", "change-authority", "provision", "finish"];

function decideWhileRemoving(seen: Begun): UpdateStep {
    const step = guardRecovery(seen, seen.spec.takeOver) ?? lastResort(ordinary(seen));
    const leader = leaderOf(seen.members);
    const old = statusIn(leader?.report)?.oldMembers;
    if (!leader || !old || step.do === "record" || step.do === "fail") return step;
    const allServe = whenAllServe.includes(step.do);
    // A member that is down adds nothing to a quorum. Any other goes only while no new member is catching up.
    const next = old.find(({ connected }) => !connected) ?? (allServe ? old[0] : undefined);
    if (next) return { do: "remove-from-list", member: next.name, through: leader.name };
    if (!allServe) return step;
    // The agent needs a user of its own before the old credentials go.
    return seen.provisioned ? enter("trusting-own-ca") : { do: "provision", through: leader.name };
}

/** A cluster that starts empty has no peers that need the old scheme or CA. */
function lastResort(step: RolloutStep): UpdateStep {
    return step.do === "bootstrap-again" ? enter("complete") : step;
}

const nextPhases: Partial<Record<TakeOverPhase, TakeOverPhase>> = {
    "trusting-own-ca": "showing-own-certificate",
    "showing-own-certificate": "complete",
};

function decideAfterRemoval(seen: Begun): UpdateStep {
    const { takeOver, memberships } = seen.record;
    const next = nextPhases[takeOver.phase];
    const step = ordinary(seen);
    if (!whenAllServe.includes(step.do)) return next ? lastResort(step) : step;
    // Bitnami's image adds its member again when it finds that it was removed.
    const leader = leaderOf(seen.members);
    const [returned] = statusIn(leader?.report)?.oldMembers ?? [];
    if (leader && returned) return { do: "remove-from-list", member: returned.name, through: leader.name };
    const members = seen.members.filter(({ name }) => name in memberships);
    // Peers cannot dial a member until its new URL is listed, so no other may stop meanwhile.
    const unlisted = members.find(({ report }) => statusIn(report)?.urlIsListed === false);
    if (unlisted) return wait(`waiting for ${unlisted.name} to update its peer URL`);
    if (step.do !== "provision" && step.do !== "finish") return step;
    // A sidecar that has yet to read the record asks for no restart, and a member that skipped a phase would be cut off.
    const behind = members.find(
        ({ name, report }) => !isSameSetup(statusIn(report)?.setup ?? ownSetup, peerSetupOf(takeOver, name)),
    );
    if (behind) return wait(`waiting for ${behind.name} to read the cluster record`);
    const plain = members.filter(({ name }) => peerSetupOf(takeOver, name).scheme === "http");
    const moving = plain.find((member) => member !== leader) ?? plain[0];
    if (takeOver.phase === "showing-own-certificate" && moving) {
        const movedToHttps = [...(takeOver.movedToHttps ?? []), moving.name];
        return { do: "record", change: { takeOver: { ...takeOver, movedToHttps } } };
    }
    return next ? enter(next) : step;
}
