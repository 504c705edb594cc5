// Carries out the steps that `decide.ts` chooses.
import { mysqlPaths, mysqlPort, type MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf } from "../../core/errors";
import type { ClusterRecord } from "../../core/record";
import { endRecovery, swapRecord } from "../../core/record-store";
import type { Report } from "../../core/report";
import { waitUntil } from "../../core/timing";
import type { Absences } from "./absences";
import { disconnectClients, endLockHolders, withoutWaitingForClients } from "./clients";
import { hostOf } from "./config";
import type { MysqlStep } from "./decide";
import { preemptiveCollectionAmong } from "./donors";
import { Group } from "./group";
import { JoinAttempts } from "./join-attempts";
import { type OpenSession, type Session, withSession } from "./port";
import type { Follower } from "./replication/follower";
import { readServer } from "./server";
import type { MysqlStatus } from "./status";
import { TimeZones } from "./time-zones";

/** How long a statement may hold up a member that is going read-only, since it could still commit. */
const graceMs = 250;

export class Actor {
    readonly joins: JoinAttempts;
    readonly timeZones: TimeZones;
    /** Whether mysqld has ever run on this data. */
    started: boolean;
    /** Whether clients may have connected while the member was the primary. */
    hadWriters = false;
    steppingDown = false;
    private readonly group: Group;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly session: Session,
        private readonly openSession: OpenSession,
        private readonly password: string,
        private readonly absences: Absences,
        private readonly follower: Follower,
        private readonly switchOver: () => Promise<void>,
    ) {
        this.joins = new JoinAttempts(cache.context.clock);
        this.timeZones = new TimeZones(cache, session, openSession);
        this.started = cache.volume.marker()?.started === true;
        this.group = new Group(session);
    }

    /** Returns what the member is doing, if that outlasts the step. */
    async act(
        step: Exclude<MysqlStep, { do: "nothing" }>,
        record: ClusterRecord,
        peers: Report<MysqlStatus>[],
    ): Promise<string | void> {
        const { cache, group, password } = this;
        const { context, self } = cache;
        const entersGroup = step.do === "join" || step.do === "bootstrap";
        if (entersGroup && !(await this.timeZones.areReady())) return "setting up its time zones";
        switch (step.do) {
            case "mark-started":
                context.disk.remove(mysqlPaths.initializeConfig);
                cache.volume.update({ started: true });
                this.started = true;
                return;
            case "restart-pod":
                return cache.restartPod(step.why);
            case "leave-group":
                return this.despiteClients(group.leave());
            case "step-down":
                if (!this.steppingDown) void this.stepDown(step.why);
                return `leaving the group, as ${step.why}`;
            case "clone":
                void this.clone(step.donor);
                return void context.recordEvent("Cloning", `${self} is cloning ${step.donor}.`);
            case "join":
                await this.matchCollection(peers);
                return this.join(step.seeds, step.clone);
            case "bootstrap":
                await this.matchCollection(peers);
                // The swap fails if the membership changed, or another member got here first, since the observation.
                if (!(await swapRecord(context, record, record))) return;
                await this.enterGroup((own) => own.bootstrap(password));
                return context.recordEvent(
                    "GroupStarted",
                    `${self} started the group, as no member has more transactions.`,
                );
            case "end-recovery":
                return endRecovery(context, record);
            case "open":
            case "close":
                return group.setOpen(step.do === "open");
            case "apply-backlog":
                await this.endLockHolders();
                return "elected, and applying its backlog before it takes writes";
            case "allow-writes":
                await this.endLockHolders();
                await group.setWritable(true);
                return void context.recordEvent("PrimaryElected", `${self} is the primary and takes writes.`);
            case "follow":
                await this.endLockHolders();
                return this.follower.want(true);
            case "stop-following":
                return this.follower.channelPhase === "unwanted"
                    ? "ending its replication from the source"
                    : this.follower.want(false);
            case "switchover":
                await this.switchOver();
                // A switchover does nothing while no successor serves, so the loop must not spin.
                return context.clock.sleep(graceMs);
            case "fence":
                await this.despiteClients(group.setWritable(false));
                if (step.planned) return;
                return void context.recordEvent(
                    "Fenced",
                    `${self} is read-only, as it lacks a majority of the members.`,
                );
            case "drop-writers":
                this.hadWriters = false;
                return void this.dropWriters();
        }
    }

    private hostOf(member: string): string {
        return hostOf(this.cache.context.namespace, this.cache.spec, member);
    }

    private async matchCollection(peers: Report<MysqlStatus>[]): Promise<void> {
        const chosen = Object.keys(this.cache.spec.settings).some((name) =>
            name.endsWith("preemptive_garbage_collection"),
        );
        const on = preemptiveCollectionAmong(peers);
        if (!chosen && on !== undefined) await this.group.setPreemptiveCollection(on);
    }

    private async join(seeds: string[], clone: boolean): Promise<void> {
        const { context, self } = this.cache;
        const addresses = seeds.map((seed) => `${this.hostOf(seed)}:${mysqlPort}`);
        this.absences.noteJoin();
        await this.joins.attempt(seeds, () => this.enterGroup((own) => own.join(addresses, clone, this.password)));
        await context.recordEvent("JoinedGroup", `${self} entered the group${clone ? " and is cloning a peer" : ""}.`);
    }

    /** START GROUP_REPLICATION returns up to a second after the member is ONLINE, so this ends with whichever is first. */
    private async enterGroup(start: (group: Group) => Promise<void>): Promise<void> {
        let returned = false;
        const started = withSession(this.openSession, (own) => start(new Group(own))).finally(() => (returned = true));
        const isOnline = async (): Promise<boolean> =>
            returned || (await readServer(this.session).catch(() => undefined))?.state === "ONLINE";
        await Promise.race([started, waitUntil(this.cache.context.clock, isOnline, Infinity, 100)]);
    }

    /** Never fails. It may take hours, so the loop does not wait for it. */
    private async clone(donor: string): Promise<void> {
        const copy = (session: Session): Promise<void> => new Group(session).clone(this.hostOf(donor), this.password);
        await this.joins
            .attemptClone(() => withSession(this.openSession, copy))
            .catch((error: unknown) => this.cache.context.log(`cannot clone ${donor}: ${messageOf(error)}`));
    }

    /** Never fails. The group elects another primary at once, but the statement may hang for as long as the volume does. */
    private async stepDown(why: string): Promise<void> {
        const { context, self } = this.cache;
        this.steppingDown = true;
        void context.recordEvent("LeftGroup", `${self} leaves the group, as ${why}.`);
        await withSession(this.openSession, (session) => this.despiteClients(new Group(session).leave())).catch(
            (error: unknown) => {
                context.log(`cannot leave the group: ${messageOf(error)}`);
                return context.clock.sleep(1000);
            },
        );
        this.steppingDown = false;
    }

    private despiteClients(work: Promise<void>): Promise<void> {
        return withSession(this.openSession, (other) =>
            withoutWaitingForClients(this.cache.context.clock, other, graceMs, work),
        );
    }

    /** A lock that was taken on a replica, as by a dump, would hold up every write once that is the primary. */
    private async endLockHolders(): Promise<void> {
        const { context, self } = this.cache;
        const count = await endLockHolders(this.session).catch((error: unknown) => {
            context.log(`cannot look for locks: ${messageOf(error)}`);
            return 0;
        });
        if (count > 0) void context.recordEvent("LocksEnded", `${self} ended ${count} connections that held locks.`);
    }

    /** Clients are disconnected twice, since they keep arriving until kube-proxy has followed the labels. */
    private async dropWriters(): Promise<void> {
        const { context, self } = this.cache;
        const disconnect = (): Promise<number> => withSession(this.openSession, disconnectClients).catch(() => 0);
        const count = await disconnect();
        context.clock.setTimer(2000, () => void (this.hadWriters || disconnect()));
        await context.recordEvent(
            "Demoted",
            `${self} is no longer the primary, and disconnected its ${count} clients.`,
        );
    }
}
