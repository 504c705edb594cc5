// Mistakes put into the real agent, to show that the simulation would find them. Other projects have made most of them.
import { createRequire } from "node:module";
import type { MemberObservation } from "../../agent/core/decide/rollout-steps";
import { DisruptionLease } from "../../agent/core/kubernetes/lease";
import { Defragmenter } from "../../agent/engines/etcd/defragmenter";
import { Peers } from "../../agent/core/peers";
import { Absences } from "../../agent/engines/mysql/absences";
import { Takeover } from "../../agent/engines/mysql/takeover";
import {
    abandonedAbsentee,
    crashAfterLoss,
    frozenSuccessor,
    returnAfterRecovery,
    returnOfAbsentee,
    twoLostVolumes,
    updateWhileFragmented,
} from "./directed-histories";
import { volumeLostAsleep } from "./hibernation-histories";
import { type History, lastingHistoryOf } from "./history";
import type { Promised } from "./invariants/violation";
import { lostMinority, lostNodesAmongFaults, oldSelfReturns, staleLeader } from "./lost-node-histories";
import { FakeApi } from "./ports/api";

/** What to replace while the bug is planted. `by` is given the real thing. */
type Replacement = [owner: any, key: string, by: (real: any) => unknown];

export interface PlantedBug {
    mistake: string;
    engine: "etcd" | "mysql";
    breaks: Promised;
    /** Random histories, unless they find the bug too seldom. */
    histories?: (seed: number) => History;
    /** Where the search starts. If this seed no longer finds the bug, the test only takes longer. */
    seed: number;
    replaces: Replacement[];
}

/** An `import` gives a read-only copy of a module's exports, and the agent calls the originals. */
export const exportsOf = (path: string) => createRequire(__filename)(`../../agent/${path}`);

type Decide = (seen: any, policy?: unknown) => any;

/** Replaces a pure decision by one that may consult it. */
export function decision(path: string, name: string) {
    return (by: (seen: any, decide: (seen: any) => any) => unknown): Replacement => [
        exportsOf(path),
        name,
        (real: Decide): Decide =>
            (seen, policy) =>
                by(seen, (other) => real(other, policy)),
    ];
}

const decideStart = decision("core/decide/start", "decideStart");
const decideRollout = decision("core/decide/rollout", "decideRollout");
const decideLoss = decision("core/decide/lost-members", "decideLoss");
const decideEtcd = decision("engines/etcd/decide", "decideEtcd");
const decideMysql = decision("engines/mysql/decide", "decideMysql");

function withoutResourceVersion(of: string): Replacement {
    return [
        FakeApi.prototype,
        "patch",
        (real) =>
            function (this: FakeApi, kind: string, name: string, body: any) {
                const metadata = kind === of ? { ...body.metadata, resourceVersion: undefined } : body.metadata;
                return real.call(this, kind, name, { ...body, metadata });
            },
    ];
}

export const plantedBugs: PlantedBug[] = [
    {
        mistake: "hibernates without stopping the writes first",
        engine: "mysql",
        breaks: "no acknowledged write is lost",
        histories: volumeLostAsleep,
        seed: 1,
        replaces: [decideMysql((seen, decide) => decide({ ...seen, stopping: seen.stopping && seen.terminating }))],
    },
    {
        mistake: "takes a missing record for a new cluster",
        engine: "etcd",
        breaks: "a cluster is bootstrapped once",
        seed: 8,
        replaces: [
            decideStart((seen, decide) => {
                const step = decide(seen);
                if (step.do !== "restore-record" || seen.record) return step;
                return { do: "bootstrap", initialMembers: step.record.initialMembers };
            }),
            decideRollout((seen, decide) => {
                const step = decide(seen);
                return step.do === "restore-record" ? { do: "wait", why: "waiting" } : step;
            }),
        ],
    },
    {
        mistake: "restarts a member while another is down",
        engine: "etcd",
        breaks: "a member is stopped only while the rest hold a quorum",
        seed: 16,
        replaces: [
            decideRollout((seen, decide) => {
                const step = decide(seen);
                const next = seen.members.find(
                    ({ pod }: MemberObservation) => pod?.ready && pod.revision !== seen.podRevision,
                );
                return step.do === "wait" && next ? { do: "restart", member: next.name, why: "", alone: false } : step;
            }),
        ],
    },
    {
        mistake: "restarts from the top ordinal, whoever leads",
        engine: "etcd",
        breaks: "the leader is stopped last",
        seed: 9,
        replaces: [
            decideRollout((seen, decide) => {
                const step = decide(seen);
                const isOutdated = ({ pod }: MemberObservation) => pod && pod.revision !== seen.podRevision;
                return step.do === "restart" ? { ...step, member: seen.members.findLast(isOutdated).name } : step;
            }),
        ],
    },
    {
        mistake: "recovers without being asked",
        engine: "etcd",
        breaks: "a recovery is asked for",
        seed: 42,
        replaces: [
            decideRollout((seen, decide) => {
                const triggers = { recover: seen.outageSeconds > 0 ? "always" : undefined };
                return decide({ ...seen, spec: { ...seen.spec, triggers } });
            }),
        ],
    },
    {
        mistake: "deletes set-aside data from before a recovery",
        engine: "etcd",
        breaks: "the only copy of a write is never deleted",
        histories: returnAfterRecovery,
        seed: 1,
        replaces: [[exportsOf("core/record"), "historyOf", () => () => "0123456789abcdef"]],
    },
    {
        mistake: "never looks at why etcd stopped",
        engine: "etcd",
        breaks: "the cluster heals by itself",
        seed: 10,
        replaces: [decideEtcd((seen, decide) => decide({ ...seen, crash: undefined }))],
    },
    {
        mistake: "restarts and removes members without the Lease",
        engine: "etcd",
        breaks: "voluntary disruptions never overlap",
        histories: updateWhileFragmented,
        seed: 1,
        replaces: [[exportsOf("core/decide/rollout-steps"), "disruptiveSteps", () => []]],
    },
    {
        mistake: "defragments without the Lease",
        engine: "etcd",
        breaks: "voluntary disruptions never overlap",
        histories: updateWhileFragmented,
        seed: 2,
        replaces: [
            [
                Defragmenter.prototype,
                "run",
                (real) =>
                    function (this: any, step: unknown) {
                        this.lease = { held: true, release: async () => {} };
                        return real.call(this, step);
                    },
            ],
        ],
    },
    {
        mistake: "takes the Lease from another holder",
        engine: "etcd",
        breaks: "voluntary disruptions never overlap",
        histories: updateWhileFragmented,
        seed: 1,
        replaces: [
            [
                DisruptionLease.prototype,
                "acquire",
                (real) =>
                    function (this: any) {
                        // The Lease seems to have gone unrenewed for ever, whichever version is read.
                        Object.defineProperty(this, "seen", { get: () => ({ at: -Infinity }), set() {} });
                        return real.call(this);
                    },
            ],
        ],
    },
    {
        mistake: "never renews the Lease",
        engine: "etcd",
        breaks: "voluntary disruptions never overlap",
        histories: updateWhileFragmented,
        seed: 1,
        replaces: [
            [
                DisruptionLease.prototype,
                "keepRenewing",
                () =>
                    function (this: any) {
                        this.cancelRenewal = () => {};
                    },
            ],
        ],
    },
    {
        mistake: "writes the record without a resourceVersion",
        engine: "etcd",
        breaks: "a cluster is bootstrapped once",
        seed: 8,
        replaces: [withoutResourceVersion("configmaps")],
    },
    {
        mistake: "changes the record without a resourceVersion",
        engine: "mysql",
        breaks: "no change to the record is overwritten",
        histories: twoLostVolumes,
        seed: 23,
        replaces: [withoutResourceVersion("configmaps")],
    },
    {
        mistake: "restarts the group without waiting for a silent member",
        engine: "mysql",
        breaks: "no acknowledged write is lost",
        seed: 11,
        replaces: [
            decideMysql((seen, decide) => {
                const hasAnswered = (name: string) =>
                    seen.peers.some(({ member, position }: any) => member === name && position !== undefined);
                const lost = Object.keys(seen.memberships).filter((name) => name !== seen.self && !hasAnswered(name));
                return decide({ ...seen, lost });
            }),
        ],
    },
    {
        mistake: "never records that an absent member is behind",
        engine: "mysql",
        breaks: "writes resume while a majority is sound",
        histories: crashAfterLoss,
        seed: 1,
        replaces: [[Absences.prototype, "recordAbsentee", () => async () => {}]],
    },
    {
        mistake: "takes writes after a join without having the record confirm it",
        engine: "mysql",
        breaks: "no acknowledged write is lost",
        histories: returnOfAbsentee,
        seed: 1,
        replaces: [[Absences.prototype, "noteJoin", () => () => {}]],
    },
    {
        mistake: "stays in a group that the others have abandoned",
        engine: "mysql",
        breaks: "the cluster heals by itself",
        histories: abandonedAbsentee,
        seed: 1,
        replaces: [[Absences.prototype, "leaveAbandonedGroup", () => async () => {}]],
    },
    {
        mistake: "leaves a primary in place that no client can reach",
        engine: "mysql",
        breaks: "writes resume while a majority is sound",
        histories: lastingHistoryOf,
        seed: 1,
        replaces: [[Takeover.prototype, "reconcile", () => async () => {}]],
    },
    {
        mistake: "ignores a fault of its volume",
        engine: "mysql",
        breaks: "writes resume while a majority is sound",
        histories: lastingHistoryOf,
        seed: 1,
        replaces: [decideMysql((seen, decide) => decide({ ...seen, diskFault: undefined }))],
    },
    {
        mistake: "does not fence a group that has shrunk",
        engine: "mysql",
        breaks: "a minority accepts no write",
        seed: 11,
        replaces: [
            decideMysql((seen, decide) => {
                const step = decide(seen);
                return step.do === "fence" && seen.server?.primary ? { do: "nothing", state: "primary" } : step;
            }),
        ],
    },
    {
        mistake: "reports success once the pods exist",
        engine: "mysql",
        breaks: "a successful update serves as specified",
        seed: 2,
        replaces: [
            decideRollout((seen, decide) => {
                const step = decide(seen);
                return step.do === "wait" && seen.record ? { do: "finish" } : step;
            }),
        ],
    },
    {
        mistake: "replaces a silent member whose node is alive",
        engine: "etcd",
        breaks: "a member is replaced only once its node has stayed lost",
        histories: lostNodesAmongFaults,
        seed: 12,
        replaces: [
            [
                exportsOf("core/kubernetes/lost-pods"),
                "whereaboutsOf",
                (real) => (pod: unknown, now: Date) => ({ ...real(pod, now), lost: "it is silent" }),
            ],
        ],
    },
    {
        mistake: "replaces a member whether or not a majority serves",
        engine: "etcd",
        breaks: "a member is replaced only while a majority is sound",
        histories: lostNodesAmongFaults,
        seed: 1,
        replaces: [
            [
                exportsOf("runtime/sidecar/replace-lost-members"),
                "replaceLostMembers",
                (real) =>
                    (cache: unknown, { actions }: any) =>
                        real(cache, { actions, status: async () => ({ leader: true }) }),
            ],
            decideLoss((seen, decide) => {
                const memberships = Object.entries<any>(seen.record.memberships);
                const reports = memberships.map(([member, { volume }]) => ({ member, volume, serving: true }));
                const established = memberships.map(([member, each]) => [member, { ...each, phase: "established" }]);
                return decide({ ...seen, reports, record: { memberships: Object.fromEntries(established) } });
            }),
        ],
    },
    {
        mistake: "deletes a lost member's claim before it changes the record",
        engine: "etcd",
        breaks: "no claim is deleted whose volume is in the record",
        histories: lostMinority,
        seed: 1,
        replaces: [
            decideLoss((seen, decide) => {
                const step = decide(seen);
                return step?.do === "give-up" ? { ...step, do: "delete-claim", uid: step.membership.lostClaim } : step;
            }),
        ],
    },
    {
        mistake: "leaves a new pod Pending on a claim that is gone",
        engine: "etcd",
        breaks: "a lost member is replaced",
        histories: lostMinority,
        seed: 1,
        replaces: [
            decideLoss((seen, decide) => decide({ ...seen, absent: seen.absent.filter(({ claim }: any) => claim) })),
        ],
    },
    {
        mistake: "learns only from the API server that it has been replaced",
        engine: "mysql",
        breaks: "a replaced member's old self stays out",
        histories: oldSelfReturns,
        seed: 1,
        replaces: [
            [
                Peers.prototype,
                "report",
                (real) =>
                    async function (this: Peers, ...args: unknown[]) {
                        const report = await real.apply(this, args);
                        return report && { ...report, record: undefined };
                    },
            ],
        ],
    },
    {
        mistake: "stays in the group once it has been replaced",
        engine: "mysql",
        breaks: "a replaced member's old self stays out",
        histories: staleLeader,
        seed: 1,
        replaces: [
            decideMysql((seen, decide) =>
                decide({ ...seen, isMember: seen.isMember || seen.server?.state === "ONLINE" }),
            ),
        ],
    },
    {
        mistake: "patches labels without a resourceVersion",
        engine: "mysql",
        breaks: "a deposed primary never takes its label back",
        histories: frozenSuccessor,
        seed: 1,
        replaces: [withoutResourceVersion("pods")],
    },
    {
        mistake: "never labels a replica as healthy",
        engine: "mysql",
        breaks: "the labels of a settled cluster are true",
        seed: 2,
        replaces: [
            [
                exportsOf("engines/mysql/labels"),
                "labelChanges",
                (real) =>
                    (...args: unknown[]) =>
                        real(...args).filter(({ labels }: any) => labels.role === "master" || labels.healthy === "no"),
            ],
        ],
    },
];

export async function withBug<T>({ replaces }: Pick<PlantedBug, "replaces">, work: () => Promise<T>): Promise<T> {
    const originals = replaces.map(([owner, key, by]) => {
        const real = owner[key];
        if (real === undefined) throw new Error(`There is no ${key} to plant the bug in.`);
        owner[key] = by(real);
        return real;
    });
    try {
        return await work();
    } finally {
        replaces.forEach(([owner, key], index) => (owner[key] = originals[index]));
    }
}
