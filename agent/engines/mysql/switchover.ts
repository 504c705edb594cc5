// A planned change of primary. The primary goes on serving until a replica is ready to take over.
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { isReady } from "../../core/kubernetes/pods";
import type { Report } from "../../core/report";
import { isOlder, minorOf } from "../../core/versions";
import { mostBacklogSeconds } from "./backlog";
import { withoutWaitingForClients } from "./clients";
import { Group } from "./group";
import { containsAll, countOf } from "./gtids";
import { type OpenSession, type Session, withSession } from "./port";
import type { Follower } from "./replication/follower";
import { membersIn, readServer, readTransactions } from "./server";
import type { MysqlStatus } from "./status";
import type { SwitchoverTiming } from "./switchover-timing";

type Replica = Report<MysqlStatus>;

/** A terminating primary waits this long for a replica to catch up. The rest of its grace period is for mysqld. */
const patienceSeconds = 180;
/** Group Replication itself ends open transactions after a second, but neither table locks nor schema changes. */
const graceMs = 1500;

export interface SuccessorObservation {
    /** The serving replicas, the preferred one first. */
    replicas: (Replica & { podReady: boolean })[];
    /** What the primary had committed `waitedSeconds` ago. */
    committed: string;
    waitedSeconds: number;
}

/** A replica that has applied what the primary had a moment ago. The preferred one gets a second to do so. */
export function caughtUpSuccessor({ replicas, committed, waitedSeconds }: SuccessorObservation): Replica | undefined {
    const able = replicas.filter(({ cannotLead, lagging, podReady }) => !cannotLead && !lagging && podReady);
    // An agent of an earlier release does not say what its member has applied.
    const caughtUp = able.find(({ executed = committed }) => containsAll(executed, committed));
    return caughtUp === able[0] || waitedSeconds >= 1 ? caughtUp : undefined;
}

export function leastBehind(replicas: Replica[]): Replica | undefined {
    return replicas.toSorted((a, b) => countOf(b.executed ?? "") - countOf(a.executed ?? ""))[0];
}

/** Undefined if no replica serves. Otherwise the replicas as last seen, and a successor if one caught up in time. */
async function awaitSuccessor(
    cache: ClusterCache<MysqlSpec>,
    session: Session,
    members: string[],
): Promise<{ replicas: Replica[]; successor?: Replica } | undefined> {
    const { clock } = cache.context;
    const [began, { executed: committed }] = [clock.uptimeMs(), await readTransactions(session)];
    for (;;) {
        const replicas = (await cache.successorReports<MysqlStatus>(members))
            .filter(({ diskFault }) => !diskFault)
            .map((report) => ({ ...report, podReady: isReady(cache.pod(report.member)) }));
        if (replicas.length === 0) return undefined;
        const waitedSeconds = (clock.uptimeMs() - began) / 1000;
        const successor = caughtUpSuccessor({ replicas, committed, waitedSeconds });
        if (successor || waitedSeconds >= mostBacklogSeconds) return { replicas, successor };
        await clock.sleep(100);
    }
}

/** Does nothing on a replica, or while no replica serves. Fails while they are all behind, unless the pod is terminating. */
export function switchOver(
    cache: ClusterCache<MysqlSpec>,
    openSession: OpenSession,
    follower: Pick<Follower, "whileHeld">,
    timing: SwitchoverTiming,
    to?: string,
): Promise<void> {
    const { context, self } = cache;
    const { clock } = context;
    const deadline = clock.uptimeMs() + patienceSeconds * 1000;
    return withSession(openSession, async (session) => {
        for (;;) {
            const server = await readServer(session);
            if (!server.primary) return;
            const members = membersIn(server, "ONLINE").filter((name) => name !== self && name === (to ?? name));
            const found = await awaitSuccessor(cache, session, members);
            if (!found) return;
            if (!found.successor && !cache.terminating) {
                const reasons = found.replicas.map(
                    ({ member, cannotLead }) => `${member} ${cannotLead ?? "is behind"}`,
                );
                throw new Error(`no replica can take over yet: ${reasons.join(", ")}`);
            }
            const successor =
                found.successor ?? (clock.uptimeMs() > deadline ? leastBehind(found.replicas) : undefined);
            const target = server.view.find(({ name }) => name === successor?.member);
            if (!successor || !target) continue;
            // A group refuses a primary newer than its oldest member, and elects one itself once that has left.
            if (successor.version && isOlder(minorOf(server.version), minorOf(successor.version))) return;
            const makePrimary = (other: Session): Promise<void> =>
                withoutWaitingForClients(clock, other, graceMs, new Group(session).makePrimary(target.uuid));
            await timing.atBestTime(() => follower.whileHeld(() => withSession(openSession, makePrimary)));
            return context.recordEvent("HandedOver", `${self} made ${target.name} the primary.`);
        }
    });
}
