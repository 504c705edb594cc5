// Kubernetes keeps the pod of a dead node in the client Service for most of a minute, and a third of all dials are lost
// meanwhile. The leader's sidecar deletes that pod, which takes it out. To mark it unready instead would need a right
// that a namespace's admin cannot grant.
import type { EtcdSpec } from "../../contract/etcd";
import { ports } from "../../contract/ports";
import type { ClusterCache } from "../../core/cluster-cache";
import { staysReady } from "../../core/kubernetes/pods";
import { includesMajority, votersOf } from "../../core/record";
import { Stopwatch } from "../../core/timing";
import { connectedPeerIds, readMetrics } from "./metrics-port";
import type { Member } from "./port";

/** A kubelet that is alive has marked the pod unready by then, which needs no restart. */
const silenceSeconds = 8;

export interface SilentMember {
    /** For how long its pod has been ready, and has accepted no connection from the leader. */
    seconds: number;
    /** Whether the leader's etcd has a connection to it. */
    connected: boolean;
    voters: string[];
    /** The other members that serve and are not about to stop, the leader included. */
    serving: string[];
}

export function isToBeDeleted({ seconds, connected, voters, serving }: SilentMember): boolean {
    return seconds >= silenceSeconds && !connected && includesMajority(serving, voters);
}

export class UnreachableMembers {
    private stopwatch: Stopwatch;

    constructor(
        private readonly cache: ClusterCache<EtcdSpec>,
        private readonly listMembers: () => Promise<Member[]>,
    ) {
        this.stopwatch = new Stopwatch(cache.context.clock);
    }

    /** Returns the pause before the next pass. */
    async reconcile(leads: boolean): Promise<number> {
        const { cache } = this;
        const { clock, network } = cache.context;
        if (!leads || !cache.live) {
            this.stopwatch = new Stopwatch(clock);
            return 1000;
        }
        const silences = await Promise.all(
            cache.others.map(async (member) => {
                const pod = cache.pod(member);
                const silent = staysReady(pod) && !(await network.accepts(pod?.status?.podIP ?? "", ports.agent));
                return { member, silent, seconds: this.stopwatch.seconds(member, silent) };
            }),
        );
        const overdue = silences.find(({ seconds }) => seconds >= silenceSeconds);
        if (overdue) await this.deleteIfDead(overdue.member, overdue.seconds);
        return silences.some(({ silent }) => silent) ? 250 : 2000;
    }

    private async deleteIfDead(member: string, seconds: number): Promise<void> {
        const { cache } = this;
        const { context, self } = cache;
        // Whatever the outcome, the next attempt waits the whole time again.
        this.stopwatch.seconds(member, false);
        const id = (await this.listMembers()).find(({ name }) => name === member)?.id;
        const connectedIds = await readMetrics(context.network, connectedPeerIds);
        if (id === undefined || !connectedIds) return;
        const reports = await cache.successorReports([self, ...cache.others.filter((other) => other !== member)]);
        const seen = {
            seconds,
            connected: connectedIds.includes(BigInt(id).toString(16)),
            voters: votersOf(cache.record.memberships),
            serving: reports.map((report) => report.member),
        };
        const uid = cache.pod(member)?.metadata?.uid;
        if (!isToBeDeleted(seen) || !staysReady(await context.api.find("pods", member))) return;
        await context.api.delete("pods", member, uid);
        await context.recordEvent(
            "MemberUnreachable",
            `${self} deleted the pod of ${member}, which does not answer, so that clients are no longer sent to it.`,
        );
    }
}
