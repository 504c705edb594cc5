// Leads clients to the right members: by the pods' labels for the Services, and by the member's answer for the proxies.
import type { Pod } from "kubernetes-types/core/v1";
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { repeat, Stopwatch } from "../../core/timing";
import { isUnrecorded, type MysqlObservation, type MysqlStep } from "./decide";
import type { PublishedRole } from "./discovery";
import { announcesSwitchover, labelChanges, Labeller, type Labels } from "./labels";
import { ProxyPods } from "./proxy/proxy-pods";
import { RoleServer } from "./proxy/role-server";
import { isServing, membersIn } from "./server";
import { SwitchoverTiming } from "./switchover-timing";

/** Labels that take longer to move are held up by something that haste does not cure. */
const hasteSeconds = 5;

export interface RoutingObservation {
    /** Its `server` is absent for a member that is to take no more clients. */
    seen: MysqlObservation;
    step: MysqlStep;
    /** As they were before the server was observed. */
    pods: Map<string, Pod>;
    /** Whether a switchover held the proxies' connections at that time. */
    held: boolean;
    lagSeconds: number;
}

export interface Routed {
    role?: PublishedRole;
    takesClients: boolean;
    lagging: boolean;
    /** Whether clients wait for an election that is near, or for a label whose patch may lose a race. */
    awaited: boolean;
}

export class Routing {
    readonly switchover: SwitchoverTiming;
    private readonly labeller: Labeller;
    private readonly roles: RoleServer;
    private readonly stopwatch: Stopwatch;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        isPrimary: () => boolean,
    ) {
        this.labeller = new Labeller(cache.context);
        this.stopwatch = new Stopwatch(cache.context.clock);
        this.roles = new RoleServer(cache);
        this.switchover = new SwitchoverTiming(cache, this.roles);
        const proxies = new ProxyPods(cache, this.roles.askedAt);
        repeat(cache.context, "look after the proxies", async () => {
            await proxies.reconcile(isPrimary());
            return cache.spec.proxy ? 250 : 2000;
        });
    }

    update({ seen, step, pods, held, lagSeconds }: RoutingObservation): Routed {
        const { cache, switchover } = this;
        const { server, isMember } = seen;
        const serving = isServing(server);
        const primary =
            serving && server.primary && (server.writable || !(seen.hasBacklog === true || isUnrecorded(seen)));
        const healthy = serving && isMember && (primary || lagSeconds <= cache.spec.maxLagSeconds);
        const labels: Labels = {
            role: primary && isMember ? "master" : "replica",
            healthy: healthy && !(primary && switchover.announced) ? "yes" : "no",
        };
        const suspects = serving ? membersIn(server, "UNREACHABLE") : [];
        const changes = labelChanges(cache.self, labels, pods, membersIn(server, "ONLINE"), suspects);
        // The labels are not awaited: without the API server the group must still be steered.
        void this.labeller.apply(changes);

        const takesReads = healthy && !primary && !seen.terminating;
        // A proxy is quick enough to bring a client before writes are allowed.
        const takesWrites = primary && isMember && step.do !== "allow-writes" && !held && !switchover.holds;
        this.roles.publish(server, takesWrites ? "writes" : takesReads ? "reads" : undefined);

        const labelsMove = changes.length > 0 || [...pods.values()].some(announcesSwitchover);
        const inHaste = this.stopwatch.seconds("labels move", labelsMove) < hasteSeconds && labelsMove;
        return {
            role: primary ? "primary" : serving ? "replica" : undefined,
            takesClients: primary ? server.writable : takesReads,
            lagging: serving && isMember && !healthy,
            awaited: suspects.length > 0 || (serving && cache.live && inHaste),
        };
    }
}
