// A MySQL sidecar's tasks that run beside its reconcile loop, so that none of them can delay a failover.
import { mysqlAccounts, mysqlPaths, mysqlPort, type MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import type { DiskFault } from "../../core/report";
import { repeat } from "../../core/timing";
import { installed } from "../../tls/credentials";
import type { ConnectEtcd } from "../etcd/port";
import { Absences } from "./absences";
import { Backlog, electionWeight, mostBacklogSeconds } from "./backlog";
import { BinlogPurge, relayLogsCrowdVolume } from "./binlog-purge";
import { endLockHolders } from "./clients";
import { ConsensusProbe, probeSeconds, readConsensus } from "./consensus-probe";
import { DeadEnds } from "./dead-ends";
import { type PublishedRole, Publisher } from "./discovery";
import { Group } from "./group";
import { type OpenSession, type Session, type SessionsOn, withoutTimeouts } from "./port";
import { QueryLog } from "./query-logs";
import { ScheduledEvents } from "./scheduled-events";
import { isServing, readLagSeconds, readTransactions, type ServerState } from "./server";
import { StuckSwitchover } from "./stuck-switchover";
import { Takeover } from "./takeover";

/** What the reconcile loop last observed. */
export interface LastObserved {
    /** Absent if mysqld did not answer. */
    server?: ServerState;
    role?: PublishedRole;
}

/** A volume that fails its probe is only slow if mysqld has committed on it within this time. */
const progressMs = 5000;

export class BackgroundTasks {
    readonly consensus = new ConsensusProbe();
    readonly absences: Absences;
    readonly events: ScheduledEvents;
    lagSeconds = 0;
    private readonly backlog = new Backlog();

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        openSession: OpenSession,
        connectEtcd: ConnectEtcd,
        replicationPassword: string,
        observed: () => LastObserved,
    ) {
        const { context } = cache;
        const session = openSession();
        const serving = (): ServerState | undefined => [observed().server].find(isServing);
        // A statement that touches a stalled volume would hold one of mysqld's threads, and the next one another.
        const answers = (): boolean => observed().server !== undefined && cache.diskProbe.fault !== "stalled";
        this.absences = new Absences(cache);

        // The certificate that mysqld has loaded is unknown at first: this process may have been restarted between a
        // renewal and its reload.
        let loaded = "";
        repeat(context, "reload certificates", async () => {
            const present = JSON.stringify(installed(context.disk, "server"));
            if (observed().server && present !== loaded) {
                await session.query("ALTER INSTANCE RELOAD TLS");
                loaded = present;
            }
            return 1000;
        });
        const backlogSession = withoutTimeouts(openSession());
        repeat(context, "measure the backlog", () => this.measure(backlogSession, serving()).then(() => 1000));
        repeat(context, "probe the group's consensus", async () => {
            this.consensus.record(serving() ? await readConsensus(session) : undefined);
            return probeSeconds * 1000;
        });
        const account = { port: mysqlPort, user: mysqlAccounts.replication, password: replicationPassword };
        const sessionsOn: SessionsOn = (host) => () =>
            openSession({ ...account, host, ca: installed(context.disk, "server").ca });
        const takeover = new Takeover(cache, openSession, sessionsOn);
        repeat(context, "watch the primary", async () => {
            await takeover.reconcile(this.cannotLead ? undefined : serving());
            return 500;
        });
        const stuckSwitchover = new StuckSwitchover(cache, openSession, sessionsOn);
        repeat(context, "end a switchover that is stuck", () => stuckSwitchover.reconcile(serving()).then(() => 500));
        repeat(context, "record who is in the group", async () => {
            await this.absences.reconcile(serving());
            return this.absences.unconfirmed ? 100 : 1000;
        });
        const deadEnds = new DeadEnds(cache, openSession);
        repeat(context, "look for a dead end", () => deadEnds.reconcile(observed().server).then(() => 1000));
        const purge = new BinlogPurge(cache, withoutTimeouts(openSession()));
        repeat(context, "purge binary logs", async () => {
            if (answers()) await purge.reconcile();
            return purge.pauseMs;
        });
        this.events = new ScheduledEvents(cache, withoutTimeouts(openSession()));
        repeat(context, "keep the scheduled events on the primary", async () => {
            if (answers()) await this.events.reconcile(observed().role === "primary");
            else this.events.forgetScheduler();
            return 1000;
        });
        const logs = [
            new QueryLog(context, "slow", mysqlPaths.slowLog),
            new QueryLog(context, "general", mysqlPaths.generalLog),
        ];
        const logsSession = openSession();
        repeat(context, "print the query logs", async () => {
            for (const log of logs) await log.forward(logsSession);
            return 1000;
        });
        const publisher = new Publisher(cache, connectEtcd);
        repeat(context, "publish this member in etcd", async () => {
            await publisher.publish(observed().role);
            return cache.spec.discovery ? 250 : 2000;
        });
    }

    get diskFault(): DiskFault | undefined {
        const { diskProbe, context } = this.cache;
        const commits = context.clock.uptimeMs() - this.backlog.advancedAtMs < progressMs;
        return diskProbe.fault === "stalled" && commits ? undefined : diskProbe.fault;
    }

    /** Why this member would take no writes soon if it were made the primary, in words that follow its name. */
    get cannotLead(): string | undefined {
        const { seconds } = this.backlog;
        return (
            this.cannotWrite ?? (seconds > mostBacklogSeconds ? `is over ${mostBacklogSeconds} s behind` : undefined)
        );
    }

    private get cannotWrite(): string | undefined {
        if (this.diskFault) return `has a ${this.diskFault} volume`;
        const recorded = this.cache.membership?.phase === "established" && !this.absences.unconfirmed;
        return recorded ? undefined : "is not yet in the cluster record as caught up";
    }

    private async measure(session: Session, server: ServerState | undefined): Promise<void> {
        const { backlog, cache } = this;
        backlog.record(server && (await readTransactions(session)), cache.context.clock.uptimeMs());
        // The timestamps come from the primary's clock, so they count only while there is a backlog.
        this.lagSeconds = backlog.seconds > 0 ? Math.max(backlog.seconds, await readLagSeconds(session)) : 0;
        const weight = electionWeight(backlog.seconds, !this.cannotWrite && !cache.terminating);
        if (server && server.weight !== weight) await new Group(session).setWeight(weight);
        // Behind a lock the relay logs grow until the volume is full, and mysqld needs room even to free some.
        const isBehind = backlog.seconds > mostBacklogSeconds && !cache.diskProbe.fault;
        if (isBehind && (await relayLogsCrowdVolume(cache)) && (await endLockHolders(session)) > 0) {
            const message = `${cache.self} ended the connections whose locks held up replication, as its volume is filling.`;
            await cache.context.recordEvent("LocksEnded", message);
        }
    }
}
