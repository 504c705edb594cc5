// After a switchover the group holds every transaction until all other members are read-only. A former primary whose
// commit waits for a stalled volume never gets there. Its sidecar would take it out of the group, unless that is down.
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { isReady, staysReady } from "../../core/kubernetes/pods";
import { includesMajority, votersOf } from "../../core/record";
import { Stopwatch, waitUntil } from "../../core/timing";
import { Group } from "./group";
import { type OpenSession, type SessionsOn, withSession } from "./port";
import { awaitsReadOnlyMembers, membersIn, readServer, type ServerState } from "./server";

/** Longer than it takes to end the connections whose locks are in the way. */
const stuckSeconds = 3;

/** The member that may be holding a switchover up, if the others are a majority without it. */
export function suspectAmong(
    online: { name: string; ready: boolean; stays: boolean }[],
    voters: string[],
): string | undefined {
    const rest = online.filter(({ stays }) => stays).map(({ name }) => name);
    return includesMajority(rest, voters) ? online.find(({ ready }) => !ready)?.name : undefined;
}

export class StuckSwitchover {
    private readonly stopwatch: Stopwatch;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
        private readonly sessionsOn: SessionsOn,
    ) {
        this.stopwatch = new Stopwatch(cache.context.clock);
    }

    /** `server` is absent unless this member serves. */
    async reconcile(server: ServerState | undefined): Promise<void> {
        const { cache } = this;
        const online = membersIn(server?.primary ? server : undefined, "ONLINE").map((name) => ({
            name,
            ready: name === cache.self || isReady(cache.pod(name)),
            stays: staysReady(cache.pod(name)),
        }));
        const suspect = suspectAmong(online, votersOf(cache.record.memberships));
        const host = suspect && cache.pod(suspect)?.status?.podIP;
        const stuck = host !== undefined && (await withSession(this.openSession, awaitsReadOnlyMembers));
        if (this.stopwatch.seconds("stuck", stuck) < stuckSeconds || !suspect || !host) return;
        this.stopwatch.seconds("stuck", false);
        if (!(await this.takeOut(suspect, host))) return;
        const message = `${cache.self} took ${suspect} out of the group, as a switchover waited for it to become read-only.`;
        await cache.context.recordEvent("LeftGroup", message);
    }

    /** The member leaves at once, but the statement hangs for as long as its volume does. */
    private takeOut(member: string, host: string): Promise<boolean> {
        const hasLeft = async (): Promise<boolean> =>
            (await withSession(this.openSession, readServer)).view.every(({ name }) => name !== member);
        return withSession(this.sessionsOn(host), (remote) =>
            Promise.race([
                new Group(remote).leave().then(() => true),
                waitUntil(this.cache.context.clock, hasLeft, 10_000, 250),
            ]),
        );
    }
}
