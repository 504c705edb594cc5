// A sidecar's part in `replicateFrom`: the primary keeps a channel from the source, and no other member has one.
import { join } from "node:path";
import type { MysqlSpec } from "../../../contract/mysql";
import { paths } from "../../../contract/paths";
import { addressOf } from "../../../contract/replication";
import type { ClusterCache } from "../../../core/cluster-cache";
import { type Loop, repeat } from "../../../core/timing";
import { endLockHolders, withoutWaitingForClients } from "../clients";
import { type OpenSession, type Session, withSession } from "../port";
import { readTransactions } from "../server";
import type { FollowerStatus } from "./calls";
import { Channel } from "./channel";
import { type ChannelObservation, type ChannelStep, decideChannel } from "./decide-channel";
import { FollowerStatusReader } from "./follower-status";
import { SourceWatch } from "./source-watch";

/** "undecided" is a channel that may be there, of which the reconcile loop has yet to say whether it is wanted. */
export type ChannelPhase = "absent" | "undecided" | "wanted" | "unwanted";

const caFile = join(paths.run, "source-ca.pem");
/** The applier stops only after its transaction, which a reader's lock can hold up for ever. */
const stopGraceMs = 3000;

export class Follower {
    readonly watch: SourceWatch;
    /** Set while this member follows. */
    status: FollowerStatus | undefined;
    private phase: ChannelPhase;
    private readonly session: Session;
    private readonly channel: Channel;
    private readonly loops: Loop[];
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
        const reader = new FollowerStatusReader(cache, openSession(), this.watch);
        const keeping = repeat(context, "keep the channel from the source", () => this.inTurn(() => this.reconcile()));
        const watching = repeat(context, "watch the source", async () => {
            // A channel that is held has nothing to tell, but the source's state is still wanted.
            const reports = (): boolean => this.phase === "wanted" && context.clock.uptimeMs() >= this.heldUntilMs;
            const status = await (reports() ? reader.read() : this.watch.look());
            if (status && reports()) this.status = status;
            if (this.phase !== "wanted") reader.reset();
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
            const { clock } = this.cache.context;
            // A long transaction is waited for, so only a reader that holds it up is disconnected.
            const endLocks = (): void => {
                cancel = clock.setTimer(stopGraceMs, endLocks);
                withSession(this.openSession, endLockHolders).catch(() => undefined);
            };
            let cancel = clock.setTimer(stopGraceMs, endLocks);
            await this.channel.stop("SQL_THREAD").finally(() => cancel());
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
        const step = decideChannel(seen);
        if (step) await this.act(step);
        return step ? 100 : 1000;
    }

    private async observe(): Promise<ChannelObservation> {
        const { watch } = this;
        return {
            reusesGtids: this.cache.record.replication?.divergence?.cause === "gtids-reused",
            source: watch.state,
            sourceError: watch.error,
            current: this.createdFor === JSON.stringify([watch.login, watch.tls]),
            channel: await this.channel.read(),
            executed: (await readTransactions(this.session)).executed,
            sinceStartSeconds: (this.cache.context.clock.uptimeMs() - this.startedAtMs) / 1000,
        };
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
