// Builds what the update's Job observes.
import type { Report } from "../../../agent/cluster/engine";
import type { ClusterRecord } from "../../../agent/cluster/record";
import type { Description } from "../../../agent/description";
import { etcdRecovery } from "../../../agent/etcd/decide";
import type { PodFacts } from "../../../agent/kubernetes/pods";
import { mysqlRecovery } from "../../../agent/mysql/decide";
import { decideRollout } from "../../../agent/rollout/decide";
import { type MemberObservation, type RolloutObservation, type RolloutStep } from "../../../agent/rollout/steps";
import { aDescription, aRecord, aReport, names, seatsOf, volumeOf } from "./cluster";

/** Null takes a part away. */
export type MemberChange = Partial<Omit<MemberObservation, "pod" | "report">> & {
    pod?: Partial<PodFacts> | null;
    report?: Partial<Report> | null;
};

export type Situation = Partial<Omit<RolloutObservation, "description" | "record" | "members">> & {
    /** How many members run, and which of them leads. */
    size?: number;
    leader?: number | null;
    description?: Partial<Description>;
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

export function decideIn({
    size = 3,
    leader = 0,
    description,
    record,
    all,
    members,
    ...rest
}: Situation = {}): RolloutStep {
    const running = names(size);
    const observed = names(7).map((name, ordinal) => {
        const absent = { name, unreadySeconds: 0, faultSeconds: 0, aloneSeconds: 0 };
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
            report: aReport(name, { leader: ordinal === leader, roster: running }),
            note: { volume: volumeOf(name), holdsData: true },
            claim: { bound: true, bytes: 2 ** 30, className: "standard" },
        };
        return changed(ordinal < size ? changed(healthy, all) : absent, members?.[ordinal]);
    });
    const seen: RolloutObservation = {
        description: aDescription({ replicas: size, ...description }),
        record: record === null ? undefined : aRecord({ seats: seatsOf(running), ...record }),
        scale: size,
        podRevision: "current",
        claimTemplate: { bytes: 2 ** 30 },
        members: observed,
        trust: "trusted",
        outageSeconds: 0,
        provisioned: true,
        ...rest,
    };
    return decideRollout(seen, seen.description.engine === "etcd" ? etcdRecovery : mysqlRecovery);
}

export const outdated: MemberChange = { pod: { revision: "former" } };
export const gone: MemberChange = { pod: null, report: null };
export const unready: MemberChange = { pod: { ready: false }, report: { serving: false } };
