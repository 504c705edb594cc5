// Two states that Group Replication is slow to leave or never leaves, and that only the peers' reports reveal.
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Report } from "../../core/report";
import { Stopwatch } from "../../core/timing";
import { Group } from "./group";
import { containsAll } from "./gtids";
import { type OpenSession, withSession } from "./port";
import { isInQuorum, membersIn, readRecoveryDonor, readTransactions, type ServerState } from "./server";
import type { MysqlStatus } from "./status";

/** A catch-up that is quicker than this is not looked into. */
const catchUpSeconds = 5;

/** Whether each member that the group cannot reach has restarted, and so will never be heard in this group again. */
export function isQuorumLostForGood(server: ServerState, peers: Report<MysqlStatus>[]): boolean {
    const hasRestarted = (name: string): boolean =>
        peers.some(({ member, state, position }) => member === name && state === "OFFLINE" && position !== undefined);
    return server.state === "ONLINE" && !isInQuorum(server) && membersIn(server, "UNREACHABLE").every(hasRestarted);
}

/** Whether the joiner has all that its donor has applied, and the donor is itself behind, as when a lock holds it up. */
export function hasDrainedDonor(executed: string, donor: MysqlStatus | undefined): boolean {
    return donor?.cannotLead !== undefined && donor.executed !== undefined && containsAll(executed, donor.executed);
}

export class DeadEnds {
    private readonly stopwatch: Stopwatch;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
    ) {
        this.stopwatch = new Stopwatch(cache.context.clock);
    }

    async reconcile(server: ServerState | undefined): Promise<void> {
        if (this.stopwatch.seconds("recovering", server?.state === "RECOVERING") > catchUpSeconds)
            await this.changeDonor();
        if (server?.state !== "ONLINE" || isInQuorum(server)) return;
        // Without a quorum mysqld needs 40 s to leave its group, and no less to shut down.
        if (isQuorumLostForGood(server, await this.cache.reports(membersIn(server, "UNREACHABLE"))))
            await this.cache.restartPod("its group has lost its majority for good", 1);
    }

    /** Group Replication draws a donor at each join, and keeps it for as long as it answers. */
    private changeDonor(): Promise<void> {
        const { cache } = this;
        return withSession(this.openSession, async (session) => {
            this.stopwatch.seconds("recovering", false);
            const name = await readRecoveryDonor(session);
            const [donor] = await cache.reports<MysqlStatus>(cache.others.filter((member) => member === name));
            if (!hasDrainedDonor((await readTransactions(session)).executed, donor)) return;
            cache.context.log(`joins again, as its donor ${name} ${donor?.cannotLead}`);
            await new Group(session).leave();
        });
    }
}
