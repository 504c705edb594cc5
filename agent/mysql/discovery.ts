// Publishes this member's role in etcd, under a lease. It runs apart from the rest, so MySQL never waits for etcd.
import { type Credentials, credentialsIn } from "../certificates/credentials";
import { type DiscoveryPlan, type MysqlDescription, ports } from "../description";
import { EtcdClient } from "../etcd/client";
import { contentOf } from "../kubernetes/secrets";
import type { Neighbourhood } from "../member/neighbourhood";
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

    constructor(private readonly around: Neighbourhood<MysqlDescription>) {}

    async publish(role: PublishedRole): Promise<void> {
        const plan = this.around.description.discovery;
        if (!plan) return;
        try {
            await this.update(
                await this.connect(plan),
                role && `${plan.prefix}${role === "primary" ? "primary" : `replicas/${this.around.self}`}`,
            );
        } catch (error) {
            // The next turn tries the next endpoint.
            this.connectedFor = "";
            throw error;
        }
    }

    private async update(etcd: EtcdClient, key: string | undefined): Promise<void> {
        const { entry } = this;
        if (entry && entry.key !== key) {
            this.entry = undefined;
            // A key that the next primary has written is under that one's lease, and stays.
            await etcd.call("Lease/LeaseRevoke", { id: entry.lease }, timeoutMs);
        } else if (entry) {
            if (performance.now() - entry.renewedAt < (leaseSeconds * 1000) / 4) return;
            const { seconds } = await etcd.call("Lease/LeaseKeepAlive", { id: entry.lease }, timeoutMs);
            this.entry = Number(seconds) > 0 ? { ...entry, renewedAt: performance.now() } : undefined;
            return;
        }
        if (!key) return;
        const { site, self, description } = this.around;
        const host = `${hostOf(site.namespace, description, self)}.svc.${description.clusterDomain}`;
        const value = Buffer.from(JSON.stringify({ member: self, host, address: site.address, port: ports.mysql }));
        const { id: lease } = await etcd.call("Lease/LeaseGrant", { seconds: leaseSeconds }, timeoutMs);
        await etcd.call("KV/Put", { key: Buffer.from(key), value, lease }, timeoutMs);
        this.entry = { key, lease, renewedAt: performance.now() };
    }

    private async connect(plan: DiscoveryPlan): Promise<EtcdClient> {
        const wanted = JSON.stringify(plan);
        if (this.etcd && this.connectedFor === wanted) return this.etcd;
        const { clientSecret, endpoints } = plan;
        if (clientSecret) {
            // The last credentials will do while the API server is away.
            const secret = await this.around.site.api.get("secrets", clientSecret.name).catch(() => undefined);
            this.credentials = credentialsIn(contentOf(secret), clientSecret.keys) ?? this.credentials;
            if (!this.credentials)
                throw new Error(`the Secret ${clientSecret.name} lacks ${Object.values(clientSecret.keys).join(", ")}`);
        }
        this.etcd?.close();
        this.connectedFor = wanted;
        return (this.etcd = new EtcdClient(
            endpoints[this.attempts++ % endpoints.length] ?? "",
            () => this.credentials,
        ));
    }
}
