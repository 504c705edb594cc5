// A sidecar's part in `replicateFrom`: the primary keeps a channel from the source, and no other member has one.
import { join } from "node:path";
import type { MysqlSpec } from "../../../contract/mysql";
import { paths } from "../../../contract/paths";
import { addressOf } from "../../../contract/replication";
import type { ClusterCache } from "../../../core/cluster-cache";
import { onChange } from "../../../core/errors";
import { swapRecord } from "../../../core/record-store";
import { type Loop, repeat, Stopwatch } from "../../../core/timing";
import { Backlog } from "../backlog";
import { withoutWaitingForClients } from "../clients";
import { containsAll } from "../gtids";
import { type OpenSession, type Session, withSession } from "../port";
import { readTransactions } from "../server";
import type { FollowerStatus } from "./calls";
import { Channel } from "./channel";
import { type ChannelObservation, type ChannelStep, decideChannel, problemOf } from "./decide-channel";
import { lackOfGtids, sharesHistory } from "./source";
import { SourceWatch } from "./source-watch";

/** "undecided" is a channel that may be there, of which the reconcile loop has yet to say whether it is wanted. */
export type ChannelPhase = "absent" | "undecided" | "wanted" | "unwanted";

const caFile = join(paths.run, "source-ca.pem");
/** A restart of the source passes in this time, and is not worth an Event. */
const warnAfterSeconds = 10;
/** The applier stops only after its transaction, which a reader's lock can hold up for ever. */
const stopGraceMs = 3000;

export class Follower {
    readonly watch: SourceWatch;
    /** Set while this member follows. */
    status: FollowerStatus | undefined;
    private phase: ChannelPhase;
    private readonly session: Session;
    private readonly channel: Channel;
    private readonly backlog = new Backlog();
    private readonly stopwatch: Stopwatch;
    private readonly loops: Loop[];
    private readonly warn: (problem: string | undefined) => void;
    private lastTurn: Promise<unknown> = Promise.resolve();
    private createdFor: string | undefined;
    private startedAtMs = -Infinity;
    private heldUntilMs = -Infinity;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
    ) {
        const { context } = cache;
        // A clone brings its donor's channel along, and a restart keeps the member's own.
        this.phase = cache.record.replication ? "undecided" : "absent";
        this.session = openSession();
        this.channel = new Channel(this.session);
        this.watch = new SourceWatch(cache, openSession);
        this.stopwatch = new Stopwatch(context.clock);
        this.warn = onChange(
            (problem) => void context.recordEvent("ReplicationFailed", `Replication from ${this.address} ${problem}`),
        );
        const keeping = repeat(context, "keep the channel from the source", () => this.inTurn(() => this.reconcile()));
        const watching = repeat(context, "watch the source", async () => {
            await this.watch.look();
            keeping.hurry();
            return this.phase === "wanted" ? 1000 : 30_000;
        });
        this.loops = [keeping, watching];
    }

    get channelPhase(): ChannelPhase {
        return this.phase;
    }

    get address(): string {
        const source = this.cache.record.replication?.source;
        return source ? addressOf(source) : "its source";
    }

    want(wanted: boolean): void {
        this.phase = wanted ? "wanted" : "unwanted";
        if (!wanted) this.status = undefined;
        for (const loop of this.loops) loop.hurry();
    }

    /** Removes the channel, and makes none for that long. 0 ends an earlier hold. */
    async hold(milliseconds: number): Promise<void> {
        this.heldUntilMs = this.cache.context.clock.uptimeMs() + milliseconds;
        if (milliseconds > 0 && this.phase !== "absent") await this.inTurn(() => this.remove());
    }

    /** MySQL refuses a switchover while the primary has a running channel. */
    async whileHeld(work: () => Promise<void>): Promise<void> {
        if (this.phase === "absent") return work();
        try {
            await this.hold(Infinity);
            await work();
        } finally {
            // By then the reconcile loop knows whether this member is still the primary.
            this.heldUntilMs = this.cache.context.clock.uptimeMs() + 1000;
        }
    }

    /** Runs `work` while the channel applies nothing. The receiver goes on. */
    whilePaused<T>(work: () => Promise<T>): Promise<T> {
        return this.inTurn(async () => {
            await this.despiteReaders(this.channel.stop("SQL_THREAD"));
            return work().finally(() => this.loops[0]?.hurry());
        });
    }

    /** Runs `work` when nothing else is changing the channel or the limit on a transaction's size. */
    inTurn<T>(work: () => Promise<T>): Promise<T> {
        const turn = this.lastTurn.then(work);
        this.lastTurn = turn.catch(() => undefined);
        return turn;
    }

    private async reconcile(): Promise<number> {
        const { clock } = this.cache.context;
        if (this.phase === "unwanted") {
            await this.remove();
            if (this.channelPhase === "unwanted") this.phase = "absent";
        }
        if (this.phase !== "wanted") return 30_000;
        if (clock.uptimeMs() < this.heldUntilMs) return 250;
        const seen = await this.observe();
        if (seen.source?.logsGtids === false && sharesHistory(seen.executed, seen.source.executed))
            await this.recordGtidsOff();
        this.report(seen);
        const step = decideChannel(seen);
        if (step) await this.act(step);
        return step ? 100 : 1000;
    }

    private async observe(): Promise<ChannelObservation> {
        const { watch } = this;
        return {
            source: watch.state,
            sourceError: watch.error,
            current: this.createdFor === JSON.stringify([watch.login, watch.tls]),
            channel: await this.channel.read(),
            executed: (await readTransactions(this.session)).executed,
            sinceStartSeconds: (this.cache.context.clock.uptimeMs() - this.startedAtMs) / 1000,
        };
    }

    private async recordGtidsOff(): Promise<void> {
        const { context, record } = this.cache;
        if (!record.replication?.source || record.replication.gtidsOffAt) return;
        const replication = { ...record.replication, gtidsOffAt: context.clock.now().toISOString() };
        await swapRecord(context, record, { ...record, replication });
    }

    private report(seen: ChannelObservation): void {
        const { backlog, watch } = this;
        const { channel, executed } = seen;
        if (this.phase !== "wanted") return;
        backlog.record({ executed, received: watch.lastExecuted }, this.cache.context.clock.uptimeMs());
        const problem = problemOf(seen);
        const gtidsOffAt = this.cache.record.replication?.gtidsOffAt;
        const missed = gtidsOffAt && lackOfGtids(gtidsOffAt);
        this.status = {
            problem,
            missed,
            // The timestamps come from the source's clock, so they count only while there is a backlog.
            lagSeconds: backlog.seconds > 0 ? Math.max(backlog.seconds, Number(channel?.applyingSeconds ?? 0)) : 0,
            applying: channel !== undefined && !channel.applierError && !containsAll(executed, channel.received),
            sourceExecuted: watch.lastExecuted,
            answeredAt: watch.answeredAt?.toISOString(),
        };
        const lasts = this.stopwatch.seconds("problem", problem !== undefined) > warnAfterSeconds;
        this.warn(missed ?? (lasts ? problem : undefined));
    }

    private async act(step: ChannelStep): Promise<void> {
        const { channel, watch } = this;
        const { context, self } = this.cache;
        const { login } = watch;
        if (step.startsWith("start-")) this.startedAtMs = context.clock.uptimeMs();
        switch (step) {
            case "create": {
                const { tls } = watch;
                if (!login) return;
                await this.remove();
                if (login.ca) context.disk.replace(caFile, login.ca);
                await channel.create(login, tls, login.ca && caFile);
                this.createdFor = JSON.stringify([login, tls]);
                const manner = tls ? "" : " in plain text, as that offers no TLS";
                return void context.recordEvent(
                    "ReplicationStarted",
                    `${self} replicates from ${this.address}${manner}.`,
                );
            }
            case "lift-size-limit":
                return channel.setSizeLimit(0);
            case "start-applier":
                return channel.startApplier();
            case "start-receiver":
                return login && channel.startReceiver(login);
            case "stop-receiver":
                return channel.stop("IO_THREAD");
        }
    }

    private async remove(): Promise<void> {
        this.createdFor = undefined;
        await this.despiteReaders(this.channel.remove());
        await this.channel.restoreSizeLimit(this.cache.spec.settings);
    }

    private despiteReaders(work: Promise<void>): Promise<void> {
        return withSession(this.openSession, (other) =>
            withoutWaitingForClients(this.cache.context.clock, other, stopGraceMs, work),
        );
    }
}
