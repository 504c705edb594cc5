// A MySQL sidecar's tasks that run beside its reconcile loop, so that none of them can delay a failover.
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { repeat } from "../../core/timing";
import { installed } from "../../tls/credentials";
import type { ConnectEtcd } from "../etcd/port";
import { ConsensusProbe, probeSeconds, readConsensus } from "./consensus-probe";
import { type PublishedRole, Publisher } from "./discovery";
import type { Session } from "./port";
import { readLagSeconds } from "./server";

/** What the reconcile loop last observed. */
export interface LastObserved {
    /** Whether mysqld answered. */
    up: boolean;
    serving: boolean;
    role?: PublishedRole;
}

export class BackgroundTasks {
    readonly consensus = new ConsensusProbe();
    lagSeconds = 0;

    constructor(
        cache: ClusterCache<MysqlSpec>,
        session: Session,
        connectEtcd: ConnectEtcd,
        observed: () => LastObserved,
    ) {
        const { context } = cache;
        // The certificate that mysqld has loaded is unknown at first: this process may have been restarted between a
        // renewal and its reload.
        let loaded = "";
        repeat(context, "reload certificates and measure lag", async () => {
            const present = JSON.stringify(installed(context.disk, "server"));
            if (observed().up && present !== loaded) {
                await session.query("ALTER INSTANCE RELOAD TLS");
                loaded = present;
            }
            const { serving, role } = observed();
            this.lagSeconds = serving && role !== "primary" ? await readLagSeconds(session) : 0;
            return 1000;
        });
        repeat(context, "probe the group's consensus", async () => {
            this.consensus.record(observed().serving ? await readConsensus(session) : undefined);
            return probeSeconds * 1000;
        });
        const publisher = new Publisher(cache, connectEtcd);
        repeat(context, "publish this member in etcd", async () => {
            await publisher.publish(observed().role);
            return cache.spec.discovery ? 250 : 2000;
        });
    }
}
