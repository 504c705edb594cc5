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
import { isExpelled } from "./absences";
import { Actor } from "./act";
import { mysqlActions } from "./actions";
import { BackgroundTasks, type LastObserved } from "./background-tasks";
import { binlogRoutes } from "./backup/binlog-source";
import { decideMysql, type MysqlObservation } from "./decide";
import { readDonorStatus } from "./donors";
import { containsAll } from "./gtids";
import { serverMetrics } from "./metrics";
import type { OpenSession, Session } from "./port";
import { replicationPasswordFile } from "./prepare";
import { Following } from "./replication";
import { Routing } from "./routing";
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

/** For this long a new sidecar looks more often, as members start and join in turn. A longer wait may be for a person. */
const startMs = 30_000;

/** The loop waits this long for mysqld, so that a busy node does not take a working member out of its Services. */
const patienceMs = 8000;

/** Less than the 5 s of silence after which the group expels a member. */
const breakMs = 4000;

/** Holds the start time of the last mysqld that answered, so that a sidecar which restarts still sees a hang. */
const answeredFile = join(paths.run, "answered");

export class MysqlSupervisor implements Supervisor {
    readonly actions: Actions;
    readonly routes: PeerRoute[];
    private readonly context: PodContext;
    /** The loop, reports and scrapes each have a session of their own, so that none of them holds up another. */
    private readonly sessions: Record<"loop" | "reports" | "metrics", Session>;
    private readonly actor: Actor;
    private readonly settings: LiveSettings;
    private readonly stopwatch: Stopwatch;
    private readonly tasks: BackgroundTasks;
    private readonly following: Following;
    private readonly routing: Routing;
    private answeredInstance: string | undefined;
    private cloning = false;
    private deposed = false;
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
        this.following = new Following(cache, openSession);
        this.routes = [
            ...binlogRoutes(context, volume.data, openSession),
            eventsRoute(openSession),
            ...this.following.routes,
        ];
        this.answeredInstance = context.disk.read(answeredFile);
        this.tasks = new BackgroundTasks(cache, openSession, connectEtcd, password, () => this.current);
        this.routing = new Routing(cache, () => isServing(this.current.server) && this.current.server.primary);
        this.actions = mysqlActions(
            cache,
            openSession,
            this.settings,
            this.tasks.events,
            this.following,
            this.routing.switchover,
        );
        this.actor = new Actor(
            cache,
            this.sessions.loop,
            openSession,
            password,
            this.tasks.absences,
            this.following.follower,
            () => this.actions.transferLeadership({}),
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
        const serving = isServing(server) && !actor.steppingDown && !this.deposed;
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
            fault: this.joinFault ?? actor.timeZones.fault,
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
        const { record, memberPods: pods } = cache;
        const held = this.routing.switchover.holds;
        const seen = await this.observe(record);
        const step = decideMysql(seen);
        this.joinFault = step.do === "nothing" ? step.fault : undefined;
        this.cloning = seen.cloning === true;
        this.fencedToStop = seen.stopping === true && !seen.server?.writable && seen.channel === "absent";
        // A member that steps down takes no more clients, however long it needs to leave.
        const server = step.do === "step-down" || this.actor.steppingDown || this.deposed ? undefined : seen.server;
        const serving = isServing(server);
        const { lagSeconds } = this.tasks;
        const { role, ...routed } = this.routing.update({ seen: { ...seen, server }, step, pods, held, lagSeconds });
        this.latest = { at: this.context.clock.uptimeMs(), server, role: routed.takesClients ? role : undefined };

        const outcome = { role: role ?? "none", serving };
        if (step.do !== "nothing") {
            const state = await this.actor.act(step, record, seen.peers);
            return { ...outcome, state: state ?? role ?? "joining the group", pauseMs: state ? pollMs / 5 : 10 };
        }
        // Members start and join in turn, and this needs no turn.
        const waits = server?.state === "OFFLINE" && seen.isMember && !seen.cloning && !seen.terminating;
        if (waits && !seen.diskFault) await this.actor.timeZones.areReady();
        const lagging = routed.lagging ? ", lagging and out of the replica Service" : "";
        const source = this.follows ? this.following.state : "";
        const starting = server !== undefined && !serving && this.context.clock.uptimeMs() < startMs;
        const pauseMs = routed.awaited ? pollMs / 10 : starting ? pollMs / 3 : pollMs;
        return { ...outcome, state: step.state + lagging + source, pauseMs };
    }

    private get follows(): boolean {
        return this.following.follower.channelPhase === "wanted";
    }

    /** The last observation, unless the loop has been held up since. */
    private get current(): LastObserved {
        return this.context.clock.uptimeMs() - this.latest.at < patienceMs ? this.latest : {};
    }

    /**
     * A primary that was frozen or cut off believes in its old group for seconds after it is back. It would take the
     * write Service from its successor, so after any break it first asks its peers.
     */
    private async isDeposed(server: ServerState | undefined, { memberships }: ClusterRecord): Promise<boolean> {
        const { cache, latest } = this;
        const wasAway = !isServing(latest.server) || this.context.clock.uptimeMs() - latest.at > breakMs;
        if (!wasAway || !isServing(server) || !server.primary) return false;
        const others = membersIn(server, "ONLINE").filter((member) => member !== cache.self);
        return isExpelled(cache.self, memberships, await cache.reports(others));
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

        this.deposed = await this.isDeposed(server, record);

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
