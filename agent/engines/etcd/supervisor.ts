import { etcdContract, etcdPorts, type EtcdSpec } from "../../contract/etcd";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Actions, ReconcileResult, Supervisor } from "../../core/engine";
import { messageOf } from "../../core/errors";
import { fingerprint } from "../../core/fingerprint";
import { DisruptionLease } from "../../core/kubernetes/lease";
import { crashOf, revisionOf } from "../../core/kubernetes/pods";
import type { PodContext } from "../../core/pod-context";
import type { PeerRoute } from "../../core/ports/network";
import { votersOf } from "../../core/record";
import { endRecovery } from "../../core/record-store";
import { Stopwatch } from "../../core/timing";
import { installed, installedAuthorities, splitPem } from "../../tls/credentials";
import { addLearnerCall, etcdActions, nameOf } from "./actions";
import { clearBootstrap, clientScheme, isForced } from "./config";
import {
    decideEtcd,
    type EtcdObservation,
    type EtcdStatus,
    type EtcdStep,
    needsPeers,
    refusesWrites,
    type Space,
} from "./decide";
import { alarmActions, alarmKinds, type ConnectEtcd, type EtcdClient, type Status } from "./port";
import { holdsData, startingTrustFile } from "./prepare";
import { readRaftMetrics } from "./raft-metrics";

const flagsOf = ({ config, clientTls }: EtcdSpec): string => JSON.stringify([config, clientTls]);

export class EtcdSupervisor implements Supervisor {
    readonly actions: Actions;
    readonly routes: PeerRoute[];
    private readonly etcd: EtcdClient;
    private readonly lease: DisruptionLease;
    private readonly startingTrust: string;
    private readonly stopwatch: Stopwatch;
    private readonly context: PodContext;
    private started: boolean;
    private defragmenting = false;
    private answeredAt = -Infinity;

    constructor(
        private readonly cache: ClusterCache<EtcdSpec>,
        connect: ConnectEtcd,
    ) {
        const { context, startedWith } = cache;
        this.context = context;
        this.startingTrust = context.disk.read(startingTrustFile) ?? "";
        this.stopwatch = new Stopwatch(context.clock);
        // The server is not verified: only it can answer on the pod's loopback, and a supplied certificate may lack
        // localhost.
        this.etcd = connect(`${clientScheme(startedWith)}://localhost:${etcdPorts.client}`, () => ({
            ...installed(context.disk, "agent"),
            rejectUnauthorized: false,
        }));
        this.lease = new DisruptionLease(context);
        const { addLearner, ...actions } = etcdActions(cache, this.etcd);
        this.actions = actions;
        this.routes = [addLearnerCall.route(addLearner)];
        this.started = cache.volume.marker()?.started === true;
    }

    ready(): boolean {
        if (this.defragmenting) return this.cache.others.length === 0;
        // etcd's own probe passes for a new member up to 7 s before its client port answers.
        return this.context.clock.uptimeMs() - this.answeredAt < 10_000;
    }

    accepts(authorities: string): boolean {
        return splitPem(authorities).some((authority) => this.startingTrust.includes(authority));
    }

    async status(): Promise<EtcdStatus> {
        const { spec, startedWith } = this.cache;
        // A linearizable read shows that the member is in touch with a majority now, and not merely was.
        const [status, list] = await Promise.all([
            this.etcdStatus(),
            this.etcd.call("Cluster/MemberList", { linearizable: true }, 1000).catch(() => undefined),
        ]);
        const serving = status !== undefined && !status.isLearner && list !== undefined;
        const raft = !serving || spec.spread ? await readRaftMetrics(this.context.network) : undefined;
        const trustChanged =
            this.startingTrust !== installedAuthorities(this.context.disk)
                ? "the certificate authorities changed"
                : undefined;
        return {
            serving,
            leader: serving && status.leader === status.header.memberId,
            version: status?.version,
            memberList: list?.members.map(nameOf),
            position: raft && String(raft.committed),
            restartFor: flagsOf(startedWith) !== flagsOf(spec) ? "its flags changed" : trustChanged,
            remotePeersUp: spec.spread && raft && raft.connectedPeers >= Object.keys(spec.spread).length - 1,
            space: status && this.spaceOf(status),
            setup: this.setup(),
        };
    }

    async reconcile(): Promise<ReconcileResult> {
        const seen = await this.observe();
        const step = decideEtcd(seen);
        const { server } = seen;
        const serving = Boolean(server?.hasLeader && !server.learner);
        const role = server?.learner ? "learner" : !serving ? "none" : server?.leader ? "leader" : "follower";
        // A compaction frees space bit by bit, and a defragmentation in its midst would have to be repeated.
        const lasting = this.stopwatch.seconds("worth", step.do === "defragment") > 3;
        if (step.do === "defragment" && !lasting) return { state: "about to defragment", role, serving, pauseMs: 500 };
        if (step.do !== "defragment") await this.lease.release();
        if (this.stopwatch.seconds("uncounted", refusesWrites(seen)) > 5) await this.recountSpace();
        const state = step.do === "nothing" ? step.state : await this.act(step);
        const settled = step.do === "nothing" && serving && !seen.members.some(({ isLearner }) => isLearner);
        return { state, role, serving, pauseMs: settled ? 1000 : 200 };
    }

    private async observe(): Promise<EtcdObservation> {
        const { cache, etcd } = this;
        const status = await this.etcdStatus();
        if (status) this.answeredAt = this.context.clock.uptimeMs();
        const leader = status !== undefined && status.leader === status.header.memberId;
        const hasLeader = status !== undefined && status.leader !== "0";
        const alarmed = hasLeader && !status.isLearner && status.errors.length > 0;
        const server = status && {
            id: status.header.memberId,
            hasLeader,
            leader,
            learner: status.isLearner,
            space: this.spaceOf(status),
            alarms: alarmed ? (await etcd.call("Maintenance/Alarm", { action: alarmActions.list })).alarms : [],
        };
        const crash = crashOf(cache.pod(cache.self), etcdContract.name);
        return {
            self: cache.self,
            voters: votersOf(cache.record.memberships),
            isMember: cache.membership !== undefined,
            terminating: cache.terminating,
            setup: this.setup(),
            holdsData: server !== undefined || holdsData(cache.volume),
            started: this.started,
            recovery: {
                asked: cache.record.recoveringFrom === cache.self,
                forced: cache.record.recoveringFrom !== undefined && isForced(this.context.disk),
            },
            crash,
            server,
            members: leader ? (await etcd.call("Cluster/MemberList", { linearizable: false })).members : [],
            peers: needsPeers({ crash, server }) ? await cache.reports<EtcdStatus>() : [],
        };
    }

    /** Returns what the member is doing. */
    private async act(step: Exclude<EtcdStep, { do: "nothing" }>): Promise<string> {
        const { cache, context, etcd } = this;
        switch (step.do) {
            case "mark-started":
                clearBootstrap(context.disk);
                cache.volume.update({ started: true });
                this.started = true;
                return "serving";
            case "end-recovery":
                clearBootstrap(context.disk);
                await endRecovery(context, cache.record);
                return "recovered";
            case "restart-pod":
                await cache.restartPod(step.why);
                return "restarting";
            case "set-data-aside":
                cache.volume.update({ setAsideReason: step.why });
                await cache.restartPod(step.why);
                return "restarting";
            case "promote": {
                // etcd refuses until the learner has caught up.
                const promotion = etcd.call("Cluster/MemberPromote", { id: step.learner.id });
                if (await promotion.catch(() => undefined))
                    await context.recordEvent("Promoted", `Promoted ${step.learner.name} to a voter.`);
                return "leading";
            }
            case "clear-alarm":
                await etcd.call("Maintenance/Alarm", { action: alarmActions.clear, ...step.alarm });
                await context.recordEvent(
                    "AlarmCleared",
                    `Cleared the ${step.alarm.kind === alarmKinds.noSpace ? "NOSPACE" : "CORRUPT"} alarm.`,
                );
                return "leading";
            case "defragment":
                return this.defragment();
        }
    }

    private async defragment(): Promise<string> {
        // The step is decided once more with the Lease in hand, since its last holder may have taken a member away.
        if (!this.lease.held)
            return (await this.lease.acquire()) ? "defragmenting" : "waiting for its turn to defragment";
        this.defragmenting = true;
        try {
            await this.etcd.call("Maintenance/Defragment", {}, 1_800_000);
            await this.context.recordEvent("Defragmented", `Defragmented ${this.cache.self}.`);
        } finally {
            this.defragmenting = false;
            await this.lease.release();
        }
        return "defragmenting";
    }

    private async recountSpace(): Promise<void> {
        this.stopwatch.seconds("uncounted", false);
        await this.etcd
            .recountSpace()
            .catch((error: unknown) => this.context.log(`cannot count free space: ${messageOf(error)}`));
    }

    private etcdStatus(): Promise<Status | undefined> {
        return this.etcd.call("Maintenance/Status", {}, 1000).catch(() => undefined);
    }

    private spaceOf(status: Status): Space {
        const quota = Number(this.cache.startedWith.config["quota-backend-bytes"]);
        return { size: Number(status.dbSize), inUse: Number(status.dbSizeInUse), quota };
    }

    private setup(): string {
        return fingerprint(revisionOf(this.cache.pod(this.cache.self)) + flagsOf(this.cache.startedWith));
    }
}
