import { etcdContract, type EtcdSpec, startupConfigOf } from "../../contract/etcd";
import { isReversible } from "../../contract/take-over";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Actions, ReconcileResult, Supervisor } from "../../core/engine";
import { messageOf, onChange } from "../../core/errors";
import { fingerprint } from "../../core/fingerprint";
import { crashOf, revisionOf, staysReady } from "../../core/kubernetes/pods";
import type { PodContext } from "../../core/pod-context";
import type { PeerRoute } from "../../core/ports/network";
import { votersOf } from "../../core/record";
import { endRecovery } from "../../core/record-store";
import type { Report } from "../../core/report";
import { repeat, Stopwatch } from "../../core/timing";
import { installed, installedAuthorities, splitPem } from "../../tls/credentials";
import { addLearnerCall, asListed, etcdActions } from "./actions";
import { clearBootstrap, clientScheme, defragmentsAtStart, isForced, nameOf } from "./config";
import { decideEtcd, needsPeers } from "./decide";
import { isWorthDefragmenting, mayHideFreeSpace, refusesWrites } from "./decide-space";
import { Defragmenter } from "./defragmenter";
import { type AgentPasswords, LockedOutError, LoggedInClient } from "./login";
import { parseRaftMetrics, readMetrics, snapshotsUnderWay } from "./metrics-port";
import type { EtcdObservation, EtcdStatus, EtcdStep, Server, Space } from "./observation";
import { memberPasswords } from "./passwords";
import {
    alarmActions,
    alarmKinds,
    type ConnectEtcd,
    type EtcdClient,
    type EtcdTls,
    type Member,
    type Status,
} from "./port";
import { holdsData, startingTrustFile } from "./prepare";
import { clientUrl } from "./remote";
import { readLinearizably, readStatus } from "./status";
import { takeLeadership } from "./take-leadership";
import { leaveIfDestroyed } from "./take-over/destroy";
import { TakeOverMember } from "./take-over/member";
import { UnreachableMembers } from "./unreachable-members";

const flagsOf = (spec: EtcdSpec): string => JSON.stringify(startupConfigOf(spec));

export class EtcdSupervisor implements Supervisor {
    readonly actions: Actions;
    readonly routes: PeerRoute[];
    private readonly etcd: EtcdClient;
    private readonly passwords: AgentPasswords;
    private readonly defragmenter: Defragmenter;
    private readonly takeOver: TakeOverMember;
    private readonly startingTrust: string;
    private readonly stopwatch: Stopwatch;
    private readonly context: PodContext;
    private readonly warnOfLockout = onChange((why) => void this.context.recordEvent("LockedOut", why));
    private started: boolean;
    private leaving: Promise<void> | undefined;
    private leads = false;
    private answeredAt = -Infinity;

    constructor(
        private readonly cache: ClusterCache<EtcdSpec>,
        private readonly connect: ConnectEtcd,
    ) {
        const { context, startedWith } = cache;
        this.context = context;
        this.startingTrust = context.disk.read(startingTrustFile) ?? "";
        this.stopwatch = new Stopwatch(context.clock);
        // The server is not verified: only it can answer on the pod's loopback, and a supplied certificate may lack
        // localhost.
        const tls = (): EtcdTls => ({ ...installed(context.disk, "agent"), rejectUnauthorized: false });
        const url = clientUrl(clientScheme(startedWith), "localhost");
        this.passwords = memberPasswords(cache);
        this.etcd = new LoggedInClient(context, (token) => connect(url, tls, token), this.passwords);
        const { addLearner, ...actions } = etcdActions(cache, this.etcd);
        this.actions = actions;
        this.defragmenter = new Defragmenter(cache, this.etcd, actions.transferLeadership);
        this.takeOver = new TakeOverMember(cache, this.etcd, connect);
        this.routes = [addLearnerCall.route(addLearner), ...this.takeOver.routes];
        this.started = cache.volume.marker()?.started === true;
        const unreachable = new UnreachableMembers(cache, () => this.listMembers());
        repeat(context, "look for unreachable members", () => unreachable.reconcile(this.leads));
    }

    ready(): boolean {
        if (this.cache.record.takeOver?.phase === "abandoning") return false;
        if (this.defragmenter.blocksServer) return this.cache.others.length === 0;
        if (this.cache.diskProbe.fault === "stalled" && this.cache.others.length > 0) return false;
        // etcd's own probe passes for a new member up to 7 s before its client port answers.
        return this.context.clock.uptimeMs() - this.answeredAt < 10_000;
    }

    accepts(authorities: string): boolean {
        return splitPem(authorities).some((authority) => this.startingTrust.includes(authority));
    }

    prepareToStop(): Promise<void> {
        return this.isBesideOldMembers()
            ? (this.leaving ??= leaveIfDestroyed(this.cache, this.takeOver.old))
            : Promise.resolve();
    }

    async status(): Promise<EtcdStatus> {
        const { spec, diskProbe } = this.cache;
        const { network } = this.context;
        const [status, read] = await Promise.all([
            readStatus(this.etcd, network),
            readLinearizably(this.etcd, network),
        ]);
        const serving = status !== undefined && !status.isLearner && read !== undefined;
        const raft = !serving || spec.spread ? await readMetrics(network, parseRaftMetrics) : undefined;
        const members = read?.members && asListed(this.cache, read.members);
        return {
            serving,
            leader: serving && status.leader === status.header.memberId,
            version: status?.version,
            memberList: members?.map(nameOf),
            lockedOut: read?.lockedOut,
            position: raft && String(raft.committed),
            restartFor: this.reasonToRestart(),
            remotePeersUp: spec.spread && raft && raft.connectedPeers >= Object.keys(spec.spread).length - 1,
            space: status && this.spaceOf(status),
            setup: this.setup(),
            diskFault: diskProbe.fault,
            defragmentsAtStart: defragmentsAtStart(this.context.disk, this.cache.startedWith),
            terminating: this.cache.terminating,
            takeOver: this.cache.record.takeOver && (await this.takeOver.status(members)),
        };
    }

    async reconcile(): Promise<ReconcileResult> {
        // The kubelet calls no preStop hook for an etcd that is down.
        if (this.cache.terminating && this.cache.beingDestroyed) void this.prepareToStop();
        const seen = await this.observe();
        const step = decideEtcd(seen);
        const { server } = seen;
        const serving = Boolean(server?.hasLeader && !server.learner);
        const role = server?.learner ? "learner" : !serving ? "none" : server?.leader ? "leader" : "follower";
        this.leads = role === "leader" && !seen.terminating && !this.isBesideOldMembers();
        // A compaction frees space bit by bit, and a defragmentation in its midst would have to be repeated.
        const lasting = this.stopwatch.seconds("worth", step.do === "defragment") > 3;
        if (step.do === "defragment" && !lasting) return { state: "about to defragment", role, serving, pauseMs: 500 };
        if (step.do !== "defragment") await this.defragmenter.releaseLease();
        if (this.stopwatch.seconds("uncounted", this.needsRecount(seen)) > 5) await this.recountSpace();
        const state = step.do === "nothing" ? step.state : await this.act(step);
        const settled = step.do === "nothing" && serving && !seen.members.some(({ isLearner }) => isLearner);
        return { state, role, serving, pauseMs: settled ? 1000 : 200 };
    }

    private async observe(): Promise<EtcdObservation> {
        const { cache, context } = this;
        const { self, diskProbe } = cache;
        const disk = { fault: diskProbe.fault, freeBytes: diskProbe.usage?.freeBytes ?? 0 };
        // A stalled etcd can go on reporting its last status, even that it leads.
        const stuck = disk.fault === "stalled" && !(await readLinearizably(this.etcd, this.context.network));
        const server = stuck ? undefined : await this.observeServer();
        const crash = crashOf(cache.pod(self), etcdContract.name);
        const ready = [self, ...cache.others].filter((member) => staysReady(cache.pod(member)));
        const peers = needsPeers({ crash, server, disk }) ? await cache.reports<EtcdStatus>() : undefined;
        const upToDate = revisionOf(cache.pod(self)) === cache.podRevision && !this.reasonToRestart();
        return {
            self,
            voters: votersOf(cache.record.memberships),
            isMember: cache.membership !== undefined,
            terminating: cache.terminating,
            setup: this.setup(),
            holdsData: server !== undefined || !crash || holdsData(cache.volume),
            started: this.started,
            hasAnswered: this.answeredAt > -Infinity,
            recovery: {
                asked: cache.record.recoveringFrom === self,
                forced: cache.record.recoveringFrom !== undefined && isForced(context.disk),
            },
            crash,
            disk,
            defragmentsAtStart: defragmentsAtStart(context.disk, cache.startedWith),
            mayRestart: upToDate && !this.defragmenter.restartFailedLately && !this.isBesideOldMembers(),
            server,
            members: server?.leader && !server.loginFailure ? await this.listMembers() : [],
            ready,
            unreadyLeader: await this.unreadyLeader(server, ready),
            absentSeconds: this.absentSeconds(ready, peers),
            peers: peers ?? [],
            takeOver: cache.record.takeOver && (await this.takeOver.observe(cache.record.takeOver, server)),
        };
    }

    private async observeServer(): Promise<Server | undefined> {
        const status = await readStatus(this.etcd, this.context.network);
        if (!status) return undefined;
        this.answeredAt = this.context.clock.uptimeMs();
        const { loginError } = status;
        const leader = status.leader === status.header.memberId;
        this.warnOfLockout(leader && loginError instanceof LockedOutError ? loginError.message : undefined);
        const hasLeader = status.leader !== "0";
        const alarmed = hasLeader && !status.isLearner && status.errors.length > 0;
        const space = this.spaceOf(status);
        return {
            id: status.header.memberId,
            leaderId: status.leader,
            hasLeader,
            leader,
            loginFailure: loginError?.message,
            learner: status.isLearner,
            revision: BigInt(status.header.revision),
            space,
            sendsSnapshot:
                isWorthDefragmenting(space) &&
                Boolean(await readMetrics(this.context.network, snapshotsUnderWay, 5000)),
            alarms: alarmed ? (await this.etcd.call("Maintenance/Alarm", { action: alarmActions.list })).alarms : [],
        };
    }

    private absentSeconds(ready: string[], peers: Report[] | undefined): Record<string, number> {
        const seconds = this.cache.others.map((other): [string, number] => {
            const serves = peers?.some(({ member, serving }) => member === other && serving) ?? true;
            return [other, this.stopwatch.seconds(`${other} is absent`, !serves || !ready.includes(other))];
        });
        return Object.fromEntries(seconds);
    }

    private async unreadyLeader(
        server: Server | undefined,
        ready: string[],
    ): Promise<EtcdObservation["unreadyLeader"]> {
        const { others } = this.cache;
        const unready = others.filter((member) => !ready.includes(member) && this.cache.pod(member));
        const follows = server?.hasLeader && !server.leader && !server.learner && !server.loginFailure;
        const listed = follows && unready.length > 0 ? await this.listMembers() : [];
        const leader = listed.find(({ id, name }) => id === server?.leaderId && unready.includes(name))?.name;
        return others
            .map((member) => ({ member, seconds: this.stopwatch.seconds(`${member} leads`, member === leader) }))
            .find(({ member }) => member === leader);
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
            case "transfer-leadership":
                context.log(`giving up the leadership, because ${step.why}`);
                await this.actions.transferLeadership({ to: step.to });
                return "following";
            case "take-leadership":
                await takeLeadership(cache, this.connect, this.passwords, step);
                return "leading";
            case "defragment":
                return this.defragmenter.run(step);
            case "end-defragmentation":
                return this.defragmenter.end(step.succeeded);
            default:
                return this.takeOver.act(step);
        }
    }

    /** Without an alarm the next write makes etcd count, so a file that stays near the quota is soon left alone. */
    private needsRecount(seen: EtcdObservation): boolean {
        const { server } = seen;
        const serves = server?.hasLeader && !server.learner && !server.loginFailure;
        const nearQuota = Boolean(serves && mayHideFreeSpace(server.space));
        const lately = this.stopwatch.seconds("near the quota", nearQuota) < 60;
        return refusesWrites(seen) || (nearQuota && lately);
    }

    private async recountSpace(): Promise<void> {
        this.stopwatch.seconds("uncounted", false);
        await this.etcd
            .recountSpace()
            .catch((error: unknown) => this.context.log(`cannot count free space: ${messageOf(error)}`));
    }

    private async listMembers(): Promise<Member[]> {
        return asListed(this.cache, (await this.etcd.call("Cluster/MemberList", { linearizable: false })).members);
    }

    private isBesideOldMembers(): boolean {
        const { takeOver } = this.cache.record;
        return takeOver !== undefined && isReversible(takeOver);
    }

    private reasonToRestart(): string | undefined {
        if (flagsOf(this.cache.startedWith) !== flagsOf(this.cache.spec)) return "its flags changed";
        if (this.takeOver.needsRestart) return "its peers move to the cluster's own TLS";
        const trustChanged = this.startingTrust !== installedAuthorities(this.context.disk);
        return trustChanged ? "the certificate authorities changed" : undefined;
    }

    private spaceOf(status: Status): Space {
        const quota = Number(this.cache.startedWith.config["quota-backend-bytes"]);
        return { size: Number(status.dbSize), inUse: Number(status.dbSizeInUse), quota };
    }

    private setup(): string {
        return fingerprint(revisionOf(this.cache.pod(this.cache.self)) + flagsOf(this.cache.startedWith));
    }
}
