// A switchover takes one pod out of the write Service and puts another in. Were kube-proxy idle, it would apply the
// first change at once and the second only a second later. So a harmless change comes first, and the switchover follows
// just before kube-proxy's next sync, which then has both.
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { KubeProxySyncs } from "../../core/kubernetes/kube-proxy";
import { waitUntil } from "../../core/timing";
import { announcesSwitchover, isInWriteService } from "./labels";
import type { RoleServer } from "./proxy/role-server";

/** For the election, both labels and the EndpointSlice. */
const leadMs = 300;
/** For the sidecar's loop to label the pod. */
const announcementMs = 500;
/** For the proxies to hear that they are to hold new connections, and for the last ones to log in. */
const holdMs = 100;

export class SwitchoverTiming {
    private underWay = 0;
    private holding = 0;
    private readonly syncs: KubeProxySyncs;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly roles: Pick<RoleServer, "takeNone">,
    ) {
        this.syncs = new KubeProxySyncs(cache.context.clock);
        cache.onChange(() => this.syncs.observe([...cache.memberPods.values()], ["role", "healthy"]));
    }

    get announced(): boolean {
        return this.underWay > 0;
    }

    /** Whether the proxies are to hold new connections. */
    get holds(): boolean {
        return this.holding > 0;
    }

    /** Clients go on writing until `switchOver` is called. */
    async atBestTime(switchOver: () => Promise<void>): Promise<void> {
        const { cache } = this;
        const { clock } = cache.context;
        this.underWay++;
        try {
            const isLabelled = (): boolean => announcesSwitchover(cache.pod(cache.self));
            const hasClients = cache.live && isInWriteService(cache.pod(cache.self));
            if (hasClients && (await waitUntil(clock, isLabelled, announcementMs, 10)))
                await clock.sleep(this.syncs.untilBeforeSync(leadMs));
            await (cache.spec.proxy ? this.whileHolding(switchOver) : switchOver());
        } finally {
            this.underWay--;
        }
    }

    private async whileHolding(switchOver: () => Promise<void>): Promise<void> {
        this.holding++;
        this.roles.takeNone();
        await this.cache.context.clock.sleep(holdMs);
        await switchOver().finally(() => this.holding--);
    }
}
