// Replaces a primary that the group is content with, but that no client can reach: its sidecar hangs or keeps crashing,
// its kubelet is dead, or its mysqld answers the group and nobody else. Only the group changes roles, so there is never
// a second writer.
import type { Pod } from "kubernetes-types/core/v1";
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf } from "../../core/errors";
import { staysReady } from "../../core/kubernetes/pods";
import { peerCalls } from "../../core/peers";
import { tolerating } from "../../core/ports/kubernetes";
import { includesMajority, votersOf } from "../../core/record";
import { Stopwatch } from "../../core/timing";
import { disconnectClients, withoutWaitingForClients } from "./clients";
import { Group } from "./group";
import { isInWriteService, type Labels } from "./labels";
import { type OpenSession, type Session, type SessionsOn, withSession } from "./port";
import { membersIn, onlinePrimaryOf, readServer, type ServerState } from "./server";

/** Longer than a new primary takes to label itself and become ready. */
const switchoverAfterSeconds = 4;
/** A deletion kills mysqld, so a switchover that is merely slow gets longer than one that has failed. */
const deletionAfterSeconds = { failed: 12, underWay: 18 };
/** Each replica gives those of an earlier name this long to act. */
const turnSeconds = 2;

export interface TakeoverObservation {
    self: string;
    voters: string[];
    /** The replicas that are ONLINE in the group and whose pods are ready. */
    replicas: string[];
    /** For how long the primary has been out of the write Service while this member could have led. */
    outOfServiceSeconds: number;
    /** Whether an attempt to switch over has failed in that time. */
    failed: boolean;
}

export function decideTakeover(seen: TakeoverObservation): "switchover" | "delete-pod" | undefined {
    const { self, voters, replicas, outOfServiceSeconds, failed } = seen;
    if (!replicas.includes(self)) return undefined;
    const seconds = outOfServiceSeconds - replicas.filter((name) => name < self).length * turnSeconds;
    const restHoldQuorum = includesMajority(replicas, voters);
    if (seconds >= deletionAfterSeconds[failed ? "failed" : "underWay"] && restHoldQuorum) return "delete-pod";
    return seconds >= switchoverAfterSeconds ? "switchover" : undefined;
}

export class Takeover {
    private readonly stopwatch: Stopwatch;
    private watched: string | undefined;
    private switching = false;
    private failed = false;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly openSession: OpenSession,
        private readonly sessionsOn: SessionsOn,
    ) {
        this.stopwatch = new Stopwatch(cache.context.clock);
    }

    /** `server` is absent unless this member serves and could lead. */
    async reconcile(server: ServerState | undefined): Promise<void> {
        const { cache } = this;
        const { self, context } = cache;
        const primary = server?.primary ? undefined : onlinePrimaryOf(server);
        const pod = primary === undefined ? undefined : cache.pod(primary);
        const out = primary !== undefined && primary === this.watched && !isInWriteService(pod);
        this.watched = primary;
        this.failed &&= out;
        const step = decideTakeover({
            self,
            voters: votersOf(cache.record.memberships),
            replicas: membersIn(server, "ONLINE").filter((name) => name !== primary && staysReady(cache.pod(name))),
            outOfServiceSeconds: this.stopwatch.seconds("out", out),
            failed: this.failed,
        });
        if (!step || !primary || (step === "switchover" && this.switching)) return;
        let confirmed = false;
        try {
            confirmed = await this.confirm(primary, pod);
        } finally {
            // Time without the API server does not count either, as the primary could not label itself.
            if (!confirmed) this.stopwatch.seconds("out", false);
        }
        if (!confirmed) return;
        if (step === "switchover") return void this.switchOver(primary, pod?.status?.podIP);
        this.stopwatch.seconds("out", false);
        await context.api.delete("pods", primary, pod?.metadata?.uid, 1);
        const message = `${self} deleted the pod of ${primary}, which stayed the primary although no client could reach it.`;
        await context.recordEvent("PrimaryReplaced", message);
    }

    /**
     * Takes the primary's labels off, unless its pod has changed. That shows that the watch is current, and that a new
     * primary could label itself.
     */
    private async confirm(primary: string, pod: Pod | undefined): Promise<boolean> {
        const labels: Labels = { role: "replica", healthy: "no" };
        const metadata = { resourceVersion: pod?.metadata?.resourceVersion, labels };
        const { api } = this.cache.context;
        if (!pod) return (await api.find("pods", primary)) === undefined;
        if (await tolerating([404, 409], api.patch("pods", primary, { metadata }))) return true;
        return !isInWriteService(await api.find("pods", primary));
    }

    /** Never fails, and is not awaited, since the pod's deletion must not wait for a switchover that hangs. */
    private async switchOver(primary: string, address: string | undefined): Promise<void> {
        const { self, context, peers } = this.cache;
        this.switching = true;
        try {
            if (!address) throw new Error("its pod has no address");
            // A sidecar that answers may still be of no help: without the API server it may not know its peers.
            if (!this.failed && (await peers.report(primary, address)))
                await peers.call({ member: primary, address }, peerCalls.transferLeadership, { to: self });
            else await this.switchOverWithoutAgent(primary, address);
            if (!(await withSession(this.openSession, readServer)).primary) throw new Error("it has not switched over");
            await context.recordEvent(
                "PrimaryReplaced",
                `${self} took over from ${primary}, which no client could reach.`,
            );
        } catch (error) {
            context.log(`cannot take over from ${primary}: ${messageOf(error)}`);
            this.failed = true;
            await context.clock.sleep(2000);
        } finally {
            this.switching = false;
        }
    }

    /** Does for the primary what its sidecar would, since its clients would otherwise stay on a read-only server. */
    private async switchOverWithoutAgent(primary: string, host: string): Promise<void> {
        const { self, context } = this.cache;
        const makePrimary = async (own: Session, remote: Session): Promise<void> => {
            // A primary that does not answer this is about to be expelled, and a switchover would only be in the way.
            await disconnectClients(remote);
            const { view } = await readServer(own);
            const uuid = view.find(({ name }) => name === self)?.uuid;
            if (!uuid || !view.some((each) => each.name === primary && each.primary))
                throw new Error("it leads no more");
            await withoutWaitingForClients(context.clock, remote, 500, new Group(own).makePrimary(uuid));
            await disconnectClients(remote);
        };
        await withSession(this.openSession, (own) =>
            withSession(this.sessionsOn(host), (remote) => makePrimary(own, remote)),
        );
    }
}
