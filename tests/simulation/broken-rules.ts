// Mistakes that other projects have made, put into the real rules to show that the simulation would find them.
import type { MemberObservation } from "../../agent/core/decide/rollout-steps";
import type { Promised } from "./model/invariants";
import { realRules, type Rules } from "./model/world";

interface BrokenRule {
    mistake: string;
    engine: "etcd" | "mysql";
    rules: Partial<Rules>;
    breaks: Promised;
}

const { decideStart, decideRollout, decideEtcd, decideMysql } = realRules;

export const brokenRules: BrokenRule[] = [
    {
        mistake: "takes a missing record for a new cluster",
        engine: "etcd",
        breaks: "a cluster is founded once",
        rules: {
            decideStart(seen) {
                const step = decideStart(seen);
                return step.do === "restore-record"
                    ? { do: "bootstrap", initialMembers: step.record.initialMembers }
                    : step;
            },
            decideRollout(seen, recovery) {
                const step = decideRollout(seen, recovery);
                return step.do === "restore-record" ? { do: "wait", why: "" } : step;
            },
        },
    },
    {
        mistake: "restarts a member while another is down",
        engine: "etcd",
        breaks: "a member is stopped only while the rest hold a quorum",
        rules: {
            decideRollout(seen, recovery) {
                const step = decideRollout(seen, recovery);
                const next = seen.members.find(({ pod }) => pod?.ready && pod.revision !== seen.podRevision);
                return step.do === "wait" && next ? { do: "restart", member: next.name, why: "", alone: false } : step;
            },
        },
    },
    {
        mistake: "restarts from the top ordinal, whoever leads",
        engine: "etcd",
        breaks: "the leader is stopped last",
        rules: {
            decideRollout(seen, recovery) {
                const step = decideRollout(seen, recovery);
                const isOutdated = ({ pod }: MemberObservation) => pod && pod.revision !== seen.podRevision;
                return step.do === "restart" ? { ...step, member: seen.members.findLast(isOutdated)!.name } : step;
            },
        },
    },
    {
        mistake: "recovers without being asked",
        engine: "etcd",
        breaks: "a recovery is asked for",
        rules: {
            decideRollout(seen, recovery) {
                const triggers = { recover: seen.outageSeconds > 0 ? "always" : undefined };
                return decideRollout({ ...seen, spec: { ...seen.spec, triggers } }, recovery);
            },
        },
    },
    {
        mistake: "never looks at why etcd stopped",
        engine: "etcd",
        breaks: "the cluster heals by itself",
        rules: { decideEtcd: (seen) => decideEtcd({ ...seen, crash: undefined }) },
    },
    {
        mistake: "restarts the group without waiting for a silent member",
        engine: "mysql",
        breaks: "no acknowledged write is lost",
        rules: {
            decideMysql(seen) {
                const answered = seen.peers
                    .filter(({ position }) => position !== undefined)
                    .map(({ member }) => member);
                const lost = Object.keys(seen.memberships).filter(
                    (name) => name !== seen.self && !answered.includes(name),
                );
                return decideMysql({ ...seen, lost });
            },
        },
    },
    {
        mistake: "does not fence a group that has shrunk",
        engine: "mysql",
        breaks: "a minority accepts no write",
        rules: {
            decideMysql(seen) {
                const step = decideMysql(seen);
                return step.do === "fence" && seen.server?.primary ? { do: "nothing", state: "primary" } : step;
            },
        },
    },
    {
        mistake: "reports success once the pods exist",
        engine: "mysql",
        breaks: "a successful update serves as described",
        rules: {
            decideRollout(seen, recovery) {
                const step = decideRollout(seen, recovery);
                return step.do === "wait" && seen.record ? { do: "finish" } : step;
            },
        },
    },
];
