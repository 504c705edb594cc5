// Lets a follower's member change its own accounts and events with no transaction, which the source would never have.
import type { MysqlSpec } from "../../../contract/mysql";
import type { ClusterCache } from "../../../core/cluster-cache";
import { withoutWaitingForClients } from "../clients";
import { Group } from "../group";
import { type OpenSession, type Session, withSession } from "../port";
import { Channel } from "./channel";

export class UnloggedWrites {
    /** Odd while super_read_only is off for such a change. */
    private turns = 0;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
    ) {}

    /** Returns a function that tells whether a change has been under way at any time since. */
    watch(): () => boolean {
        const before = this.turns;
        return () => before % 2 === 1 || this.turns !== before;
    }

    /** On the primary, the channel's applier must be stopped. */
    run<T>(work: (session: Session) => Promise<T>): Promise<T> {
        const { cache, openSession } = this;
        return withSession(openSession, async (session) => {
            if (!cache.record.replication?.source) throw new Error(`${cache.self} follows no source`);
            const channel = new Channel(session);
            // read_only stays on, which root passes. With this limit, the group refuses any row that root changes.
            await channel.setSizeLimit(1);
            this.turns++;
            try {
                await session.query("SET SESSION sql_log_bin = OFF, GLOBAL super_read_only = OFF");
                // A session that reconnected would log its statements.
                return await work({ close() {}, query: (sql, timeoutMs) => unlogged(session, sql, timeoutMs) });
            } finally {
                await withSession(openSession, (other) =>
                    withoutWaitingForClients(cache.context.clock, other, 1000, new Group(session).setWritable(false)),
                ).finally(() => this.turns++);
                await channel.restoreSizeLimit(cache.spec.settings);
            }
        });
    }
}

async function unlogged<Row>(session: Session, sql: string, timeoutMs: number | undefined): Promise<Row[]> {
    await session.query("SET sql_log_bin = OFF");
    return session.query<Row>(sql, timeoutMs);
}
