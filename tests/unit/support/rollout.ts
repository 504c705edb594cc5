// Builds what the update's Job observes.
import type { ClusterSpec } from "../../../agent/contract/spec";
import { decideRollout } from "../../../agent/core/decide/rollout";
import type { MemberObservation, RolloutObservation, RolloutStep } from "../../../agent/core/decide/rollout-steps";
import type { PodSummary } from "../../../agent/core/kubernetes/pods";
import type { ClusterRecord } from "../../../agent/core/record";
import type { Report } from "../../../agent/core/report";
import { etcdRollout } from "../../../agent/engines/etcd/decide";
import { mysqlRollout } from "../../../agent/engines/mysql/rollout-policy";
import { aSpec, aRecord, aReport, names, membershipsOf, volumeOf } from "./cluster";

/** Null takes a part away. */
export type MemberChange = Partial<Omit<MemberObservation, "pod" | "report">> & {
    pod?: Partial<PodSummary> | null;
    report?: Partial<Report> | null;
};

export type Situation = Partial<Omit<RolloutObservation, "spec" | "record" | "members">> & {
    /** How many members run, and which of them leads. */
    size?: number;
    leader?: number | null;
    spec?: Partial<ClusterSpec>;
    record?: Partial<ClusterRecord> | null;
    all?: MemberChange;
    members?: Record<number, MemberChange>;
};

function changed(member: MemberObservation, { pod, report, ...rest }: MemberChange = {}): MemberObservation {
    return {
        ...member,
        ...rest,
        pod: pod === null ? undefined : member.pod && { ...member.pod, ...pod },
        report: report === null ? undefined : member.report && { ...member.report, ...report },
    };
}

export function observationOf({
    size = 3,
    leader = 0,
    spec,
    record,
    all,
    members,
    ...rest
}: Situation = {}): RolloutObservation {
    const running = names(size);
    const observed = names(7).map((name, ordinal) => {
        const absent = { name, unreadySeconds: 0, notServingSeconds: 0, faultSeconds: 0, aloneSeconds: 0 };
        const healthy: MemberObservation = {
            ...absent,
            pod: {
                uid: name,
                revision: "current",
                scheduled: true,
                ready: true,
                terminating: false,
                serverRunning: true,
            },
            report: aReport(name, { leader: ordinal === leader, memberList: running }),
            volumeInfo: { volume: volumeOf(name), holdsData: true },
            claim: { bound: true, bytes: 2 ** 30, className: "standard" },
        };
        return changed(ordinal < size ? changed(healthy, all) : absent, members?.[ordinal]);
    });
    return {
        spec: aSpec({ replicas: size, ...spec }),
        record: record === null ? undefined : aRecord({ memberships: membershipsOf(running), ...record }),
        scale: size,
        podRevision: "current",
        claimTemplate: { bytes: 2 ** 30 },
        members: observed,
        trust: "trusted",
        outageSeconds: 0,
        provisioned: true,
        ...rest,
    };
}

export function decideIn(situation?: Situation): RolloutStep {
    const seen = observationOf(situation);
    return decideRollout(seen, seen.spec.engine === "etcd" ? etcdRollout : mysqlRollout);
}

export const outdated: MemberChange = { pod: { revision: "former" } };
export const gone: MemberChange = { pod: null, report: null };
export const unready: MemberChange = { pod: { ready: false }, report: { serving: false } };
