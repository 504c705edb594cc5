// All that a sidecar does and answers for `replicateFrom`.
import type { MysqlSpec } from "../../../contract/mysql";
import type { ClusterCache } from "../../../core/cluster-cache";
import type { Sample } from "../../../core/exposition";
import type { PeerRoute } from "../../../core/ports/network";
import { repeat, Stopwatch } from "../../../core/timing";
import { dotted, listTables } from "../backup/selection";
import { alterEvent, readEvents } from "../event-dictionary";
import { type OpenSession, type Session, withSession } from "../port";
import { readServer, readTransactions } from "../server";
import { followerCalls, type PrimaryStatus } from "./calls";
import { Follower } from "./follower";
import { FollowerAccounts } from "./follower-accounts";
import { UnloggedWrites } from "./unlogged";

/** How often the source's accounts are looked at. A missing definer stops the applier, so then it is sooner. */
const copyEverySeconds = { usually: 30, afterError: 5 };
/** If the update that prepared a promotion has not recorded it by then, the primary follows again. */
const promotionMs = 20_000;

export class Following {
    readonly follower: Follower;
    readonly accounts: FollowerAccounts;
    readonly unlogged: UnloggedWrites;
    readonly routes: PeerRoute[];

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
    ) {
        const follower = (this.follower = new Follower(cache, openSession));
        this.unlogged = new UnloggedWrites(cache, openSession);
        this.accounts = new FollowerAccounts(cache, openSession, follower.watch, this.unlogged, (work) =>
            follower.whilePaused(work),
        );
        this.routes = [
            followerCalls.primaryStatus.route(() => withSession(openSession, (own) => this.primaryStatus(own))),
            followerCalls.listTables.route(async () => (await withSession(openSession, listTables)).map(dotted)),
            followerCalls.prepareToPromote.route(() => this.prepareToPromote()),
            followerCalls.resumeFollowing.route(() => follower.hold(0)),
            followerCalls.setAccounts.route((request) => follower.inTurn(() => this.accounts.set(request))),
        ];
        const stopwatch = new Stopwatch(cache.context.clock);
        repeat(cache.context, "copy the source's accounts", async () => {
            const { status, watch } = follower;
            const stopped = status?.problem?.startsWith("cannot apply") === true;
            const seconds = stopwatch.seconds("since", status !== undefined && watch.state !== undefined);
            if (seconds < copyEverySeconds[stopped ? "afterError" : "usually"]) return status ? 1000 : 5000;
            stopwatch.seconds("since", false);
            await this.accounts.copy(false);
            return 1000;
        });
    }

    /** For the pod's annotation. It holds no figure, which would change the pod every second. */
    get state(): string {
        const { status, address } = this.follower;
        const problem = status?.missed ?? status?.problem;
        if (problem) return `, read-only, and replication from ${address} ${problem}`;
        const lags = (status?.lagSeconds ?? 0) > this.cache.spec.maxLagSeconds;
        return `, read-only as it follows ${address}${lags ? `, and is over ${this.cache.spec.maxLagSeconds} s behind` : ""}`;
    }

    get metrics(): Sample[] {
        const { status } = this.follower;
        if (!status) return [];
        return [
            { name: "quorate_source_replicating", value: !(status.missed ?? status.problem) },
            { name: "quorate_source_lag_seconds", value: status.lagSeconds },
        ];
    }

    private async primaryStatus(own: Session): Promise<PrimaryStatus> {
        const { primary, view } = await readServer(own);
        if (!primary) throw new Error(`${this.cache.self} is no longer the primary`);
        const { executed } = await readTransactions(own);
        return { executed, uuids: view.map(({ uuid }) => uuid), follower: this.follower.status };
    }

    private async prepareToPromote(): Promise<string[]> {
        const { follower, accounts, unlogged } = this;
        const { watch } = follower;
        if (!follower.status) throw new Error(`${this.cache.self} does not follow`);
        const notes = await accounts.copy(true);
        if (watch.state) await watch.withSource((source) => watch.events.read(source)).catch(() => undefined);
        await follower.hold(promotionMs);
        const events = watch.events.changesTo(await withSession(this.openSession, readEvents));
        const alter = async (session: Session): Promise<void> => {
            await session.query("SET time_zone = '+00:00'");
            for (const event of events) await alterEvent(session, event);
        };
        if (events.length > 0) await follower.inTurn(() => unlogged.run(alter));
        return notes;
    }
}
