import type { Pod } from "kubernetes-types/core/v1";
import { join } from "node:path";
import { mysqlContract, type MysqlSpec } from "../../contract/mysql";
import { paths } from "../../contract/paths";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Actions, ReconcileResult, Supervisor } from "../../core/engine";
import type { Sample } from "../../core/exposition";
import type { PodContext } from "../../core/pod-context";
import type { PeerRoute } from "../../core/ports/network";
import { type ClusterRecord, hibernates } from "../../core/record";
import { readVolumeInfos } from "../../core/record-store";
import { Stopwatch, waitUntil } from "../../core/timing";
import type { ConnectEtcd } from "../etcd/port";
import { Actor } from "./act";
import { mysqlActions } from "./actions";
import { BackgroundTasks, type LastObserved } from "./background-tasks";
import { binlogRoutes } from "./backup/binlog-source";
import { decideMysql, isUnrecorded, type MysqlObservation } from "./decide";
import { readDonorStatus } from "./donors";
import { containsAll } from "./gtids";
import { Initialization } from "./initialization";
import { labelChanges, Labeller, type Labels } from "./labels";
import { serverMetrics } from "./metrics";
import type { OpenSession, Session } from "./port";
import { replicationPasswordFile } from "./prepare";
import { Following } from "./replication";
import { eventsRoute } from "./scheduled-events";
import {
    isChangingSchema,
    isCloning,
    isServing,
    membersIn,
    positionOf,
    readServer,
    readTransactions,
    type ServerState,
} from "./server";
import { LiveSettings } from "./settings";
import type { MysqlStatus } from "./status";

/**
 * The loop's interval, which bounds a failover's delay. Twice this is the time for which a shrunken group can still
 * take writes.
 */
const pollMs = 250;

/** The loop waits this long for mysqld, so that a busy node does not take a working member out of its Services. */
const patienceMs = 8000;

/** Holds the start time of the last mysqld that answered, so that a sidecar which restarts still sees a hang. */
const answeredFile = join(paths.run, "answered");

/** The members that a serving majority cannot reach. */
const suspectsOf = (server: ServerState | undefined): string[] =>
    isServing(server) ? membersIn(server, "UNREACHABLE") : [];

export class MysqlSupervisor implements Supervisor {
    readonly actions: Actions;
    readonly routes: PeerRoute[];
    private readonly context: PodContext;
    /** The loop, reports and scrapes each have a session of their own, so that none of them holds up another. */
    private readonly sessions: Record<"loop" | "reports" | "metrics", Session>;
    private readonly actor: Actor;
    private readonly settings: LiveSettings;
    private readonly stopwatch: Stopwatch;
    private readonly initialization: Initialization;
    private readonly labeller: Labeller;
    private readonly tasks: BackgroundTasks;
    private readonly following: Following;
    private answeredInstance: string | undefined;
    private cloning = false;
    private stopping = false;
    /** Only a pass that knew of `stopping` counts, since an earlier one may be about to allow writes. */
    private fencedToStop = false;
    private joinFault: string | undefined;
    private latest: LastObserved & { at: number } = { at: 0 };

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        openSession: OpenSession,
        connectEtcd: ConnectEtcd,
    ) {
        const { context, volume } = cache;
        const password = context.disk.read(replicationPasswordFile) ?? "";
        this.context = context;
        this.sessions = { loop: openSession(), reports: openSession(), metrics: openSession() };
        this.settings = new LiveSettings(cache);
        this.stopwatch = new Stopwatch(context.clock);
        this.initialization = new Initialization(context.clock);
        this.following = new Following(cache, openSession);
        this.routes = [
            ...binlogRoutes(context, volume.data, openSession),
            eventsRoute(openSession),
            ...this.following.routes,
        ];
        this.answeredInstance = context.disk.read(answeredFile);
        this.labeller = new Labeller(context);
        this.tasks = new BackgroundTasks(cache, openSession, connectEtcd, password, () => this.current);
        this.actions = mysqlActions(cache, openSession, this.settings, this.tasks.events, this.following);
        this.actor = new Actor(
            cache,
            this.sessions.loop,
            openSession,
            password,
            this.tasks.absences,
            this.following.follower,
        );
    }

    ready(): boolean {
        return isServing(this.current.server);
    }

    accepts(): boolean {
        return true;
    }

    async prepareToStop(): Promise<void> {
        this.stopping = true;
        await waitUntil(this.context.clock, () => this.fencedToStop || !this.current.server?.primary, 3000);
    }

    async status(): Promise<MysqlStatus> {
        const { actor, tasks } = this;
        const read = <T>(query: (session: Session) => Promise<T>): Promise<T | undefined> =>
            query(this.sessions.reports).catch(() => undefined);
        const server = await read(readServer);
        // Reading the GTID sets waits for locks that a write to a stalled volume may hold.
        const readable = server !== undefined && tasks.diskFault !== "stalled";
        const donor = readable ? await read(readDonorStatus) : undefined;
        const transactions = readable && actor.started ? await read(readTransactions) : undefined;
        const serving = isServing(server) && !actor.steppingDown;
        const leader =
            serving && server.primary && (this.cache.record.replication?.source ? this.follows : server.writable);
        const { pending, needRestart } = this.settings;
        // A mysqld that does not run may be failing on the very setting that has now been reverted.
        const restart = pending.length > 0 && (needRestart || !server);
        return {
            ...donor,
            serving,
            leader,
            lagging: tasks.lagSeconds > this.cache.spec.maxLagSeconds,
            cannotLead: tasks.cannotLead,
            busyWith: leader && (await read(isChangingSchema)) ? "a schema change" : undefined,
            diskFault: tasks.diskFault,
            state: server?.state,
            joining: actor.joins.seeds !== undefined,
            seeds: actor.joins.seeds,
            cloning: this.cloning,
            version: server?.version,
            memberList: server?.view.map(({ name }) => name),
            position: transactions && positionOf(transactions),
            executed: transactions?.executed,
            restartFor: restart ? `its settings changed (${pending.join(", ")})` : undefined,
            fault: this.initialization.fault ?? this.joinFault ?? actor.timeZones.fault,
            unconfigured: pending.length > 0,
        };
    }

    async metrics(): Promise<Sample[]> {
        return [
            ...(await serverMetrics(this.sessions.metrics)),
            { name: "quorate_replication_lag_seconds", value: this.tasks.lagSeconds },
            ...this.following.metrics,
        ];
    }

    async reconcile(): Promise<ReconcileResult> {
        const { cache } = this;
        // The record and the pods are read before the server is, and each later write needs them unchanged.
        const { record } = cache;
        const pods = new Map(
            [cache.self, ...cache.others].flatMap((member): [string, Pod][] => {
                const pod = cache.pod(member);
                return pod ? [[member, pod]] : [];
            }),
        );
        const seen = await this.observe(record);
        const step = decideMysql(seen);
        this.joinFault = step.do === "nothing" ? step.fault : undefined;
        this.cloning = seen.cloning === true;
        this.fencedToStop = seen.stopping === true && !seen.server?.writable && seen.channel === "absent";
        // A member that steps down takes no more clients, however long it needs to leave.
        const server = step.do === "step-down" || this.actor.steppingDown ? undefined : seen.server;
        const serving = isServing(server);
        const primary =
            serving && server.primary && (server.writable || !(seen.hasBacklog === true || isUnrecorded(seen)));
        const healthy = serving && seen.isMember && (primary || this.tasks.lagSeconds <= cache.spec.maxLagSeconds);
        const role = primary ? "primary" : serving ? "replica" : undefined;
        const takesClients = primary ? server.writable : healthy && !seen.terminating;
        this.latest = { at: this.context.clock.uptimeMs(), server, role: takesClients ? role : undefined };
        const labels: Labels = {
            role: primary && seen.isMember ? "master" : "replica",
            healthy: healthy ? "yes" : "no",
        };
        const suspects = suspectsOf(server);
        // The labels are not awaited: without the API server the group must still be steered.
        void this.labeller.apply(labelChanges(cache.self, labels, pods, membersIn(server, "ONLINE"), suspects));

        const outcome = { role: role ?? "none", serving };
        if (step.do !== "nothing") {
            const state = await this.actor.act(step, record, seen.peers);
            return { ...outcome, state: state ?? role ?? "joining the group", pauseMs: state ? pollMs / 5 : 10 };
        }
        const lagging = serving && seen.isMember && !healthy ? ", lagging and out of the replica Service" : "";
        const source = this.follows ? this.following.state : "";
        // An election is near when a member is unreachable, and every client waits for its outcome.
        return {
            ...outcome,
            state: step.state + lagging + source,
            pauseMs: suspects.length > 0 ? pollMs / 10 : pollMs,
        };
    }

    private get follows(): boolean {
        return this.following.follower.channelPhase === "wanted";
    }

    /** The last observation, unless the loop has been held up since. */
    private get current(): LastObserved {
        return this.context.clock.uptimeMs() - this.latest.at < patienceMs ? this.latest : {};
    }

    private async observe(record: ClusterRecord): Promise<MysqlObservation> {
        const { cache, actor, tasks } = this;
        const { self } = cache;
        const { loop } = this.sessions;
        const pod = cache.pod(self);
        const wroteUnlogged = this.following.unlogged.watch();
        const server = await readServer(loop, patienceMs).catch(() => undefined);
        // Clients cannot write meanwhile, and a fence would only break that change off.
        if (server && wroteUnlogged()) server.writable = false;
        // A mysqld that was restarted may take long over its crash recovery, which is no hang.
        const instance = pod?.status?.containerStatuses?.find(({ name }) => name === mysqlContract.name)?.state?.running
            ?.startedAt;
        if (server && instance && instance !== this.answeredInstance) {
            this.answeredInstance = instance;
            this.context.disk.replace(answeredFile, instance);
        }
        actor.hadWriters ||= server?.primary === true;

        const { diskFault } = tasks;
        const outside = server?.state === "OFFLINE" && diskFault !== "stalled";
        const transactions =
            outside || (server?.primary && !server.writable && !diskFault && !this.follows)
                ? await readTransactions(loop)
                : undefined;
        const peers = outside || diskFault ? await cache.reports<MysqlStatus>() : [];
        const joinable = peers.some(({ serving }) => serving);
        const silent = outside && !joinable ? cache.others : [];
        const volumes = await readVolumeInfos(cache.context, silent);
        return {
            self,
            memberships: record.memberships,
            isMember: record.memberships[self]?.volume === cache.volumeId,
            initialMember: record.initialMembers[self] === cache.volumeId,
            terminating: cache.terminating,
            stopping: this.stopping || hibernates(cache),
            started: actor.started,
            initializationBroke: this.initialization.needsNewPod(pod),
            recoveringFrom: record.recoveringFrom,
            server,
            hungSeconds: this.stopwatch.seconds(
                "hung",
                !server && instance !== undefined && instance === this.answeredInstance,
            ),
            hadWriters: actor.hadWriters,
            stalled: tasks.consensus.stalled,
            unconfirmed: tasks.absences.unconfirmed,
            diskFault,
            following: record.replication?.source !== undefined,
            channel: this.following.follower.channelPhase,
            hasBacklog: transactions && !containsAll(transactions.executed, transactions.received),
            cloning: outside && (actor.joins.cloning || (await isCloning(loop))),
            ...actor.joins.observe(server !== undefined && !outside, joinable),
            transactions: transactions ? positionOf(transactions) : "",
            architecture: outside && joinable ? (await readDonorStatus(loop)).architecture : undefined,
            peers,
            lost: silent.filter(
                (member) => volumes[member] && volumes[member].volume !== record.memberships[member]?.volume,
            ),
        };
    }
}
