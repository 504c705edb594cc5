import type { Pod } from "kubernetes-types/core/v1";
import { join } from "node:path";
import type { Actions, Outcome, Streams, Supervisor } from "../cluster/engine";
import type { ClusterRecord } from "../cluster/record";
import { endRecovery, readNotes, swapRecord } from "../cluster/record-store";
import { containerNames, type MysqlDescription, paths, ports } from "../description";
import { readText, replaceFile } from "../files";
import { crashOf } from "../kubernetes/pods";
import type { Neighbourhood } from "../member/neighbourhood";
import type { Sample } from "../metrics/exposition";
import { sleep, Stopwatch } from "../timing";
import { mysqlActions } from "./actions";
import { readLog } from "./archive/binlog-source";
import { Chores, type Finding } from "./chores";
import { hostOf } from "./config";
import { decideMysql, isInQuorum, type MysqlCondition, type MysqlObservation, type MysqlStep } from "./decide";
import { Group } from "./group";
import { JoinAttempts } from "./join-attempts";
import { labelChanges, Labeller, type Labels } from "./labels";
import { serverMetrics } from "./metrics";
import { replicationPasswordFile } from "./prepare";
import { type MemberState, readServer, readTransactions, type ServerState } from "./server";
import { Session } from "./session";
import { LiveSettings } from "./settings";

/** Bounds the failover's delay. Twice this is the time for which a shrunken group can still take writes. */
const pollMs = 250;

/** The start time of the last mysqld that answered. In a file, so that a sidecar which restarts still sees a hang. */
const answeredFile = join(paths.run, "answered");

const isServing = (server: ServerState | undefined): server is ServerState =>
    server !== undefined && isInQuorum(server) && server.open;

const membersIn = (server: ServerState | undefined, wanted: MemberState): string[] =>
    server?.view.filter(({ state }) => state === wanted).map(({ name }) => name) ?? [];

/** The members that a serving majority cannot reach. */
const suspectsOf = (server: ServerState | undefined): string[] =>
    isServing(server) ? membersIn(server, "UNREACHABLE") : [];

export class MysqlSupervisor implements Supervisor {
    readonly actions: Actions;
    readonly streams: Partial<Streams> = { readLog: (stretch) => readLog(this.around.volume.data, stretch) };
    private readonly session = new Session();
    private readonly reporting = new Session();
    private readonly group: Group;
    private readonly settings: LiveSettings;
    private readonly stopwatch = new Stopwatch();
    private readonly joins = new JoinAttempts();
    private readonly labeller: Labeller;
    private readonly chores: Chores;
    private started: boolean;
    private answeredInstance = readText(answeredFile);
    private hadWriters = false;
    private latest: Finding & { at: number } = { at: 0, up: false, serving: false };

    constructor(private readonly around: Neighbourhood<MysqlDescription>) {
        const password = readText(replicationPasswordFile) ?? "";
        this.group = new Group(this.session, password);
        this.settings = new LiveSettings(around);
        this.actions = mysqlActions(around, this.settings, password);
        this.started = around.volume.marker()?.started === true;
        this.labeller = new Labeller(around.site.api);
        this.chores = new Chores(around, () => this.current);
    }

    ready(): boolean {
        return this.current.serving;
    }

    accepts(): boolean {
        return true;
    }

    async condition(): Promise<MysqlCondition> {
        const server = await readServer(this.reporting).catch(() => undefined);
        const { pending, needRestart } = this.settings;
        // A mysqld that does not run may be failing on the very setting that has now been reverted.
        const restart = pending.length > 0 && (needRestart || !server);
        return {
            serving: isServing(server),
            leader: isServing(server) && server.primary && server.writable,
            lagging: this.chores.lagSeconds > this.around.description.maxLagSeconds,
            state: server?.state,
            joining: this.joins.underWay,
            version: server?.version,
            roster: server?.view.map(({ name }) => name),
            position:
                server && this.started ? await readTransactions(this.reporting).catch(() => undefined) : undefined,
            restartFor: restart ? `its settings changed (${pending.join(", ")})` : undefined,
            unconfigured: pending.length > 0,
        };
    }

    async metrics(): Promise<Sample[]> {
        return [...(await serverMetrics()), { name: "quorate_replication_lag_seconds", value: this.chores.lagSeconds }];
    }

    async step(): Promise<Outcome> {
        const { around } = this;
        // Both are read before the server is, and each write that follows depends on their being unchanged.
        const { record } = around;
        const pods = new Map(
            [around.self, ...around.others].flatMap((member): [string, Pod][] => {
                const pod = around.pod(member);
                return pod ? [[member, pod]] : [];
            }),
        );
        const seen = await this.observe(record);
        const step = decideMysql(seen);
        const { server } = seen;
        const serving = isServing(server);
        const primary = serving && server.primary;
        const healthy =
            serving && seen.seated && (primary || this.chores.lagSeconds <= around.description.maxLagSeconds);
        const role = primary ? "primary" : serving ? "replica" : undefined;
        const takesClients = primary ? server.writable : healthy && !seen.terminating;
        this.latest = {
            at: performance.now(),
            up: server !== undefined,
            serving,
            role: takesClients ? role : undefined,
        };
        const labels: Labels = { role: primary && seen.seated ? "master" : "replica", healthy: healthy ? "yes" : "no" };
        const suspects = suspectsOf(server);
        // Not awaited: without the API server the group must still be steered.
        void this.labeller.apply(labelChanges(around.self, labels, pods, membersIn(server, "ONLINE"), suspects));

        const outcome = { role: role ?? "none", serving };
        if (step.do !== "nothing") {
            await this.act(step, record);
            return { ...outcome, state: role ?? "joining the group", pauseMs: 10 };
        }
        const lagging = serving && seen.seated && !healthy ? ", lagging and out of the replica Service" : "";
        // An election is near when a member is unreachable, and every client waits for its outcome.
        return { ...outcome, state: step.state + lagging, pauseMs: suspects.length > 0 ? pollMs / 10 : pollMs };
    }

    /** The last observation, unless the loop has been held up since. */
    private get current(): Finding {
        return performance.now() - this.latest.at < 5000 ? this.latest : { up: this.latest.up, serving: false };
    }

    private async observe(record: ClusterRecord): Promise<MysqlObservation> {
        const { around } = this;
        const { self } = around;
        const pod = around.pod(self);
        const server = await readServer(this.session).catch(() => undefined);
        // A mysqld that was restarted may take long over its crash recovery, which is no hang.
        const instance = pod?.status?.containerStatuses?.find(({ name }) => name === "mysql")?.state?.running
            ?.startedAt;
        if (server && instance && instance !== this.answeredInstance) {
            this.answeredInstance = instance;
            replaceFile(answeredFile, instance);
        }
        this.hadWriters ||= server?.primary === true;

        const outside = server?.state === "OFFLINE";
        const peers = outside ? await around.reports<MysqlCondition>() : [];
        const joinable = peers.some(({ serving }) => serving);
        const silent = outside && !joinable ? around.others : [];
        const notes = await readNotes(around.site, silent);
        return {
            self,
            seats: record.seats,
            seated: record.seats[self]?.volume === around.volumeId,
            founder: record.founders[self] === around.volumeId,
            terminating: around.terminating,
            started: this.started,
            initializationBroke: /has files in it/.test(crashOf(pod, containerNames.initialize)?.message ?? ""),
            recoveringFrom: record.recoveringFrom,
            server,
            hungSeconds: this.stopwatch.seconds(
                "hung",
                !server && instance !== undefined && instance === this.answeredInstance,
            ),
            hadWriters: this.hadWriters,
            stalled: this.chores.pulse.stalled,
            ...this.joins.observe(server !== undefined && !outside, joinable),
            transactions: outside ? await readTransactions(this.session) : "",
            peers,
            lost: silent.filter((member) => notes[member] && notes[member].volume !== record.seats[member]?.volume),
        };
    }

    private async act(step: Exclude<MysqlStep, { do: "nothing" }>, record: ClusterRecord): Promise<void> {
        const { around, group } = this;
        const { site, self, description } = around;
        switch (step.do) {
            case "mark-started":
                around.volume.update({ started: true });
                this.started = true;
                return;
            case "restart-pod":
                return around.restartPod(step.why);
            case "leave-group":
                return group.leave();
            case "join": {
                const seeds = step.seeds.map((seed) => `${hostOf(site.namespace, description, seed)}:${ports.mysql}`);
                await this.joins.attempt(() => group.join(seeds, step.clone));
                return site.announce(
                    "JoinedGroup",
                    `${self} entered the group${step.clone ? " and is cloning a peer" : ""}.`,
                );
            }
            case "bootstrap":
                // The swap fails if the membership changed, or another member got here first, since the observation.
                if (!(await swapRecord(site, record, record))) return;
                await group.bootstrap();
                return site.announce("GroupStarted", `${self} started the group, as no member has more transactions.`);
            case "end-recovery":
                return endRecovery(site, record);
            case "open":
            case "close":
                return group.setOpen(step.do === "open");
            case "allow-writes":
                await group.setWritable(true);
                return void site.announce("PrimaryElected", `${self} is the primary and takes writes.`);
            case "hand-over":
                await this.actions.handOver({});
                // It does nothing while no successor serves.
                return sleep(pollMs);
            case "fence":
                await this.fence();
                if (step.replica) return;
                return void site.announce(
                    "Fenced",
                    `${self} is read-only, as it lacks a majority of the members.`,
                    "Warning",
                );
            case "drop-writers":
                this.hadWriters = false;
                return void this.dropWriters();
        }
    }

    /** Going read-only waits for the statements that are running, and each of those could still commit. */
    private async fence(): Promise<void> {
        const impatience = setTimeout(() => void this.disconnectClients(), pollMs);
        await this.group.setWritable(false).finally(() => clearTimeout(impatience));
    }

    private disconnectClients(): Promise<number> {
        return new Group(this.reporting, "").disconnectClients().catch(() => 0);
    }

    /** Twice, since clients keep arriving until kube-proxy has followed the labels. */
    private async dropWriters(): Promise<void> {
        const { site, self } = this.around;
        const count = await this.disconnectClients();
        setTimeout(() => void (this.hadWriters || this.disconnectClients()), 2000);
        await site.announce("Demoted", `${self} is no longer the primary, and disconnected its ${count} clients.`);
    }
}
