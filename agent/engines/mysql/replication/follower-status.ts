// How well the primary follows. It has a session of its own, so that it stays true while the channel is being changed.
import type { MysqlSpec } from "../../../contract/mysql";
import { addressOf } from "../../../contract/replication";
import type { ClusterCache } from "../../../core/cluster-cache";
import { onChange } from "../../../core/errors";
import { swapRecord } from "../../../core/record-store";
import { Stopwatch } from "../../../core/timing";
import { Backlog } from "../backlog";
import { containsAll } from "../gtids";
import type { Session } from "../port";
import { readTransactions } from "../server";
import type { FollowerStatus } from "./calls";
import { Channel } from "./channel";
import { type ApplierFailure, lastingFailure, problemOf } from "./decide-channel";
import { copyAnew, describeDivergence, divergenceOf } from "./divergence";
import type { SourceWatch } from "./source-watch";

/** A restart of the source passes in this time, and is not worth an Event. */
const warnAfterSeconds = 10;

export class FollowerStatusReader {
    private readonly backlog = new Backlog();
    private readonly stopwatch: Stopwatch;
    private readonly warn: (message: string | undefined) => void;
    private failure: ApplierFailure | undefined;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly session: Session,
        private readonly watch: SourceWatch,
    ) {
        this.stopwatch = new Stopwatch(cache.context.clock);
        this.warn = onChange((message) => void cache.context.recordEvent("ReplicationFailed", message));
    }

    /** For a member that has stopped following. */
    reset(): void {
        this.stopwatch.seconds("problem", false);
        this.failure = undefined;
    }

    /** It looks at the source too. */
    async read(): Promise<FollowerStatus> {
        const { cache, session, watch, backlog } = this;
        const before = await readTransactions(session);
        await watch.look();
        await this.recordDivergence(before.executed);
        const [channel, { executed }] = [await new Channel(session).read(), await readTransactions(session)];
        backlog.record({ executed, received: watch.lastExecuted }, cache.context.clock.uptimeMs());
        this.failure = lastingFailure(this.failure, channel, executed);
        const problem = problemOf({ channel, executed, source: watch.state, sourceError: watch.error }, this.failure);
        const { source, divergence } = cache.record.replication ?? {};
        const missed = divergence && describeDivergence(divergence);
        const lasts = this.stopwatch.seconds("problem", problem !== undefined) > warnAfterSeconds;
        const told = missed ? `${missed}. ${copyAnew}.` : lasts ? problem : undefined;
        this.warn(source && told && `Replication from ${addressOf(source)} ${told}`);
        return {
            problem,
            missed,
            // The timestamps come from the source's clock, so they count only while there is a backlog.
            lagSeconds: backlog.seconds > 0 ? Math.max(backlog.seconds, Number(channel?.applyingSeconds ?? 0)) : 0,
            applying: channel !== undefined && !this.failure && !containsAll(executed, channel.received),
            sourceExecuted: watch.lastExecuted,
            answeredAt: watch.answeredAt?.toISOString(),
        };
    }

    private async recordDivergence(executed: string): Promise<void> {
        const { context, record } = this.cache;
        const cause = this.watch.state && divergenceOf(executed, this.watch.state);
        if (!cause || !record.replication?.source || record.replication.divergence) return;
        const replication = { ...record.replication, divergence: { cause, at: context.clock.now().toISOString() } };
        await swapRecord(context, record, { ...record, replication });
    }
}
