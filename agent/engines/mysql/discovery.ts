// Publishes this member's role in etcd, under a lease. It runs as a background task, so MySQL never waits for etcd.
import { type DiscoverySpec, mysqlPort, type MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { contentOf } from "../../core/kubernetes/secrets";
import type { Credentials } from "../../core/ports/network";
import { credentialsIn } from "../../tls/credentials";
import type { ConnectEtcd, EtcdClient } from "../etcd/port";
import { hostOf } from "./config";

export type PublishedRole = "primary" | "replica" | undefined;

const leaseSeconds = 6;
const timeoutMs = 1500;

export class Publisher {
    private etcd: EtcdClient | undefined;
    private connectedFor = "";
    private attempts = 0;
    private credentials: Credentials | undefined;
    private entry: { key: string; lease: string; renewedAt: number } | undefined;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly connectEtcd: ConnectEtcd,
    ) {}

    async publish(role: PublishedRole): Promise<void> {
        const discovery = this.cache.spec.discovery;
        if (!discovery) return;
        try {
            await this.update(
                await this.connect(discovery),
                role && `${discovery.prefix}${role === "primary" ? "primary" : `replicas/${this.cache.self}`}`,
            );
        } catch (error) {
            // The next call tries the next endpoint.
            this.connectedFor = "";
            throw error;
        }
    }

    private async update(etcd: EtcdClient, key: string | undefined): Promise<void> {
        const { entry } = this;
        const { clock } = this.cache.context;
        if (entry && entry.key !== key) {
            this.entry = undefined;
            // A key that the next primary has written is under that primary's lease, and stays.
            await etcd.call("Lease/LeaseRevoke", { id: entry.lease }, timeoutMs);
        } else if (entry) {
            if (clock.uptimeMs() - entry.renewedAt < (leaseSeconds * 1000) / 4) return;
            const { seconds } = await etcd.call("Lease/LeaseKeepAlive", { id: entry.lease }, timeoutMs);
            this.entry = Number(seconds) > 0 ? { ...entry, renewedAt: clock.uptimeMs() } : undefined;
            return;
        }
        if (!key) return;
        const { context, self, spec } = this.cache;
        const host = `${hostOf(context.namespace, spec, self)}.svc.${spec.clusterDomain}`;
        const value = Buffer.from(JSON.stringify({ member: self, host, address: context.address, port: mysqlPort }));
        const { id: lease } = await etcd.call("Lease/LeaseGrant", { seconds: leaseSeconds }, timeoutMs);
        await etcd.call("KV/Put", { key: Buffer.from(key), value, lease }, timeoutMs);
        this.entry = { key, lease, renewedAt: clock.uptimeMs() };
    }

    private async connect(discovery: DiscoverySpec): Promise<EtcdClient> {
        const wanted = JSON.stringify(discovery);
        if (this.etcd && this.connectedFor === wanted) return this.etcd;
        const { clientSecret, endpoints } = discovery;
        if (clientSecret) {
            // The last credentials will do while the API server is away.
            const secret = await this.cache.context.api.get("secrets", clientSecret.name).catch(() => undefined);
            this.credentials = credentialsIn(contentOf(secret), clientSecret.keys) ?? this.credentials;
            if (!this.credentials)
                throw new Error(`the Secret ${clientSecret.name} lacks ${Object.values(clientSecret.keys).join(", ")}`);
        }
        this.etcd?.close();
        this.connectedFor = wanted;
        return (this.etcd = this.connectEtcd(
            endpoints[this.attempts++ % endpoints.length] ?? "",
            () => this.credentials,
        ));
    }
}
