import type { Recovery } from "../cluster/engine";
import { isMajority, newestCopy, restoreKey } from "../cluster/record";
import { isOlder, minorOf } from "../cluster/versions";
import { recoverOnRequest } from "./decide-recovery";
import { awaitGrowth, growClaims, refuseStorage } from "./decide-storage";
import {
    type Founded,
    leaderOf,
    type MemberObservation,
    patience,
    type RolloutObservation,
    type RolloutStep,
    waitFor,
} from "./steps";

/** The next step from the cluster as it runs towards the cluster as it is described. */
export function decideRollout(seen: RolloutObservation, recovery: Recovery): RolloutStep {
    const { record } = seen;
    if (!record) return decideBeforeFounding(seen);
    const founded = { ...seen, record };
    const seated = seen.members.filter(({ name }) => name in record.seats);
    const needed = seated.length + (record.leaving ? 1 : 0);
    if (seen.scale < needed) return { do: "scale", to: needed };
    return (
        refuseImpossible(founded, seated) ??
        growClaims(seen, seated) ??
        replaceStuck(seen, seen.members.slice(0, needed)) ??
        recoverOnRequest(founded, seated, recovery) ??
        dismissUnseated(founded, seated) ??
        abandonBrokenMember(founded, seated) ??
        awaitServing(founded, seated) ??
        awaitGrowth(seen, seated) ??
        changeServing(founded, seated)
    );
}

function decideBeforeFounding(seen: RolloutObservation): RolloutStep {
    const { description, members, claimTemplate } = seen;
    const copy = newestCopy(members.map(({ note }) => note?.record));
    if (copy) return { do: "restore-record", record: copy };
    const { bytes, className } = description.storage;
    const templateDiffers = claimTemplate.bytes !== bytes || claimTemplate.className !== className;
    if (templateDiffers && !members.some(({ claim }) => claim?.bound)) {
        if (seen.scale > 0) return { do: "scale", to: 0 };
        return members.some(({ pod }) => pod)
            ? { do: "wait", why: "waiting for the pods to go" }
            : { do: "correct-claims" };
    }
    if (seen.scale !== description.replicas) return { do: "scale", to: description.replicas };
    const founders = members.slice(0, description.replicas);
    return (
        replaceStuck(seen, founders) ??
        failOnFault(founders) ??
        restoreOnto(seen, founders) ??
        waitFor(founders.find(({ note }) => !note) ?? founders[0])
    );
}

function restoreOnto(seen: RolloutObservation, founders: MemberObservation[]): RolloutStep | undefined {
    const [first] = founders;
    const empty = founders.every(({ note }) => note) && !seen.members.some(({ note }) => note?.holdsData);
    if (!seen.description.restore || !empty || !first?.pod || first.pod.terminating) return undefined;
    return growClaims(seen, founders) ?? awaitGrowth(seen, [first]) ?? { do: "restore-data", member: first.name };
}

function refuseImpossible(seen: Founded, seated: MemberObservation[]): RolloutStep | undefined {
    const { description, record } = seen;
    // Success would tell the user that the cluster holds the data that was asked for.
    if (description.restore && restoreKey(description.restore) !== record.restored) {
        const origin = record.restored ? "was restored from other data" : "exists already";
        const why = `restore is set, but the cluster ${origin}, and a restore never overwrites data. Remove restore, or restore under another name.`;
        return { do: "fail", why };
    }
    if (record.version && isOlder(description.version, record.version)) {
        const why = `version is ${description.version}, but the cluster runs ${record.version} and cannot be downgraded. Set version back.`;
        return { do: "fail", why };
    }
    // etcd can go back while its members are mixed. MySQL upgrades a member's data the moment it starts.
    const ahead = seated.find(({ report }) => report?.version && isOlder(description.version, minorOf(report.version)));
    if (ahead && description.engine === "mysql") {
        const why = `version is ${description.version}, but ${ahead.name} has upgraded its data to ${ahead.report?.version}. Finish that upgrade, or delete the member's claim and pod so that it is cloned.`;
        return { do: "fail", why };
    }
    return refuseStorage(seen, seated);
}

function reasonToRestart({ podRevision }: RolloutObservation, { pod, report }: MemberObservation): string | undefined {
    return pod && pod.revision !== podRevision ? "its pod template changed" : report?.restartFor;
}

/** A pod that serves nobody costs nothing to replace, and the new description may be its cure. */
function replaceStuck(seen: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    for (const member of members) {
        const { pod, report } = member;
        const why = reasonToRestart(seen, member);
        if (!why || !pod || pod.ready || pod.terminating || report?.serving) continue;
        if (!pod.serverRunning || member.unreadySeconds > patience.unreadySeconds) {
            return { do: "replace-pod", member: member.name, why };
        }
    }
    return undefined;
}

/** Finishes the removal of pods that have no seat. */
function dismissUnseated(seen: Founded, seated: MemberObservation[]): RolloutStep | undefined {
    // The other members of a spread cluster have their seats in other stacks' records.
    if (seen.description.spread) return undefined;
    const leader = leaderOf(seated);
    const unseated = seen.members.slice(seated.length);
    const listed = unseated.find(({ name }) => leader?.report?.roster?.includes(name));
    if (leader && listed) {
        if (listed.report?.serving && listed.unreadySeconds < patience.drainSeconds) {
            return { do: "wait", why: `waiting for clients to leave ${listed.name}` };
        }
        return { do: "expel", member: listed.name, through: leader.name };
    }
    const leading = unseated.find(({ report }) => report?.leader);
    if (leading) return { do: "hand-over", from: leading.name };
    if (leader && seen.record.leaving) return { do: "record", change: { leaving: undefined } };
    return leader && seen.scale > seated.length ? { do: "scale", to: seated.length } : undefined;
}

/** Lets a growth that failed be reverted, although its last member never served. */
function abandonBrokenMember(seen: Founded, seated: MemberObservation[]): RolloutStep | undefined {
    const last = seated.at(-1);
    const rest = seated.slice(0, seen.description.replicas);
    if (!last || seated.length <= seen.description.replicas || isServing(seen, last)) return undefined;
    const staying = seated.slice(0, -1).filter(({ name }) => seen.record.seats[name]?.standing !== "joining");
    if (!isMajority(staying.filter((member) => isServing(seen, member)).length, staying.length)) return undefined;
    return leaderOf(rest) && rest.every((member) => isServing(seen, member))
        ? { do: "remove-seat", member: last.name }
        : undefined;
}

function awaitServing(seen: Founded, seated: MemberObservation[]): RolloutStep | undefined {
    const lagging = seated.filter((member) => !isServing(seen, member));
    const [first] = lagging;
    if (!first)
        return leaderOf(seated) || seen.description.spread ? undefined : { do: "wait", why: "waiting for a leader" };
    // The first member of a spread cluster cannot serve until another stack has been deployed.
    const neverServed = seen.description.spread && !seen.record.version;
    if (neverServed && first.aloneSeconds > patience.aloneSeconds && !reasonToRestart(seen, first)) {
        return { do: "finish", waitingForPeers: true };
    }
    return failOnFault(lagging) ?? waitFor(lagging.find(({ report }) => !report) ?? first);
}

/** Every seated member serves, so one may be taken away. */
function changeServing(seen: Founded, seated: MemberObservation[]): RolloutStep {
    const { description, record } = seen;
    const followersFirst = seated.toReversed().toSorted((a, b) => Number(a.report?.leader) - Number(b.report?.leader));
    const leader = followersFirst.at(-1)?.name ?? "";

    // Caught at the first member that has the image, while the others can still go back.
    const other = seated.find(
        (member) => !reasonToRestart(seen, member) && minorOf(member.report?.version ?? "") !== description.version,
    );
    if (other) {
        const runs = minorOf(other.report?.version ?? "");
        return {
            do: "fail",
            why: `version is ${description.version}, but the image runs ${runs}. Make version and image agree.`,
        };
    }
    // Fewer than three cannot spare a member for a restart, so they reach their size first.
    const early = seated.length < 3 && record.version === description.version ? resize(seen, seated) : undefined;
    if (early) return early;

    if (record.version && record.version !== description.version && record.upgradingTo !== description.version) {
        return { do: "prepare-upgrade", through: leader };
    }
    // A second change of authority must wait until every member has taken up the first.
    const trustSettled = seated.every(({ report }) => !report?.restartFor);
    if (seen.authorityChange && trustSettled) return { do: "change-authority", change: seen.authorityChange };

    const outdated = followersFirst.find((member) => reasonToRestart(seen, member) ?? member.report?.unconfigured);
    if (outdated) {
        const why = reasonToRestart(seen, outdated);
        if (!why) return { do: "reconfigure", member: outdated.name };
        if (outdated.report?.remotePeersUp === false) {
            return { do: "wait", why: "waiting for the members in the other Kubernetes clusters, before a restart" };
        }
        return { do: "restart", member: outdated.name, why, alone: seated.length < 3 };
    }
    if (record.version !== description.version || record.upgradingTo) {
        return { do: "record", change: { version: description.version, upgradingTo: undefined } };
    }
    return resize(seen, seated) ?? settle(seen, leader);
}

function resize({ description, members }: RolloutObservation, seated: MemberObservation[]): RolloutStep | undefined {
    const [last, next] = [seated.at(-1), members[seated.length]];
    if (next && seated.length < description.replicas) {
        return next.pod
            ? { do: "wait", why: `waiting for the former ${next.name} to stop` }
            : { do: "add-seat", member: next.name };
    }
    if (!last || seated.length <= description.replicas) return undefined;
    // To the first member, which stays whatever the size, so that the lead moves only once.
    if (last.report?.leader)
        return { do: "hand-over", from: last.name, to: description.preferredLeader ?? seated[0]?.name };
    return { do: "remove-seat", member: last.name };
}

function settle({ description, record, provisioned }: Founded, leader: string): RolloutStep {
    const { size, bytes } = description.storage;
    const preferred = description.preferredLeader;
    if (preferred && preferred !== leader) return { do: "hand-over", from: leader, to: preferred };
    if (!provisioned) return { do: "provision", through: leader };
    // Last, since from here on a smaller size is refused, and a failed update must be revertible.
    return record.storage?.bytes === bytes ? { do: "finish" } : { do: "record", change: { storage: { size, bytes } } };
}

function isServing({ description, record, trust }: Founded, { name, pod, report }: MemberObservation): boolean {
    const informed = report?.revision === description.revision && report.trust === trust;
    return Boolean(
        informed && report.serving && pod?.ready && !pod.terminating && record.seats[name]?.standing === "established",
    );
}

function failOnFault(members: MemberObservation[]): RolloutStep | undefined {
    const broken = members.find(
        ({ pod, faultSeconds }) => pod?.fault && !pod.terminating && faultSeconds > patience.faultSeconds,
    );
    return broken && { do: "fail", why: `${broken.name}: ${broken.pod?.fault}` };
}
