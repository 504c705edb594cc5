import { setTimeout as sleep } from "node:timers/promises";
import { findPod } from "../../sandbox/faults";
import type { Writer } from "../../sandbox/load/writer";
import type { Project } from "../../sandbox/project";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "../cluster/support/etcd";
import { Mysql, shop } from "../cluster/support/mysql";
import type { Scenario } from "../cluster/support/scenario";
import { type ConsistencyCheck, startConsistencyCheck } from "./consistency";
import { answers, sidecarOf } from "./faults/effects";

/** The sandbox's volumes of the first class can fill, and those of the second can stall. */
export type StorageClass = "sized" | "network";

/** The cluster under test, and the program that declares it. */
export class Subject {
    readonly cluster: Etcd | Mysql;
    readonly project: Project;
    readonly writers: Writer[] = [];
    consistency?: ConsistencyCheck;
    replicas = 3;
    restarts = 0;
    /** Whether an update was killed or failed, so that the next must finish it. */
    unfinished = false;

    constructor(
        readonly engine: "etcd" | "mysql",
        readonly scenario: Scenario,
        private readonly storage: StorageClass,
        private readonly proxy = false,
    ) {
        this.cluster = engine === "etcd" ? new Etcd(scenario.kubectl, "db") : new Mysql(scenario.kubectl, "db");
        this.project = scenario.project();
    }

    declared() {
        const args = {
            namespace: this.scenario.namespace,
            replicas: this.replicas,
            triggers: { restart: String(this.restarts) },
            storage: { className: this.storage, size: "2Gi" },
            // A `sized` volume counts as its pod's memory, which therefore has no limit.
            resources: { requests: { cpu: "50m" } },
        };
        return this.engine === "etcd"
            ? this.project.component("EtcdCluster", "db", args)
            : this.project.component("MysqlCluster", "db", { ...args, ...shop, proxy: { enabled: this.proxy } });
    }

    /** Each member's node, and who leads. */
    async layout() {
        const [pods, leader] = [await this.cluster.pods(), await this.cluster.leader()];
        return { nodes: Object.fromEntries(pods.map(({ metadata, spec }) => [metadata.name, spec.nodeName])), leader };
    }

    /** When a client that was new to the Service had a write acknowledged. */
    get acknowledgedAt() {
        return this.writers[0].acknowledgedAt;
    }

    /** Waits until the cluster is whole. The only help that it gets is a further `pulumi up` after one that did not end. */
    async heal(seconds: number) {
        if (this.unfinished) {
            await this.project.run("cancel", "--yes");
            await this.pastBackOff(seconds);
            await this.project.up();
            this.unfinished = false;
        }
        await this.healed(seconds);
    }

    /** An update rightly fails on a container that has often died, and that the kubelet has not yet started again. */
    private async pastBackOff(seconds: number) {
        const isHeldBack = ({ status }) =>
            [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])].some(
                ({ state }) => state.waiting?.reason === "CrashLoopBackOff",
            );
        await waitFor(
            "the kubelet's back-off to end",
            seconds,
            async () => !(await this.cluster.pods()).some(isHeldBack),
        );
    }

    /** Pods stay Ready for a moment after a fault, so the cluster must be whole both before and after every client writes. */
    private async healed(seconds: number) {
        const { cluster, consistency, replicas, writers } = this;
        const settled = /^(leading|following|primary|replica)$/;
        await waitFor("the cluster to heal", seconds, async () => {
            await cluster.whole(replicas, 0);
            const before = JSON.stringify(await cluster.incarnations());
            await Promise.all([sleep(2500), ...[...writers, consistency].map((client) => client.advances(10))]);
            await cluster.whole(replicas, 0);
            const states = (await cluster.pods()).map(({ metadata }) => metadata.annotations["quorate/state"]);
            if (!states.every((state) => settled.test(state))) throw new Error(`its members say ${states.join("; ")}`);
            if (this.proxy && (await (cluster as Mysql).behind("master")).length < 2) throw new Error("a proxy is out");
            // A node that has just come back still shows its pods as they were.
            for (const member of await cluster.names())
                if (!(await answers(sidecarOf(await findPod(this.scenario.namespace, member)))))
                    throw new Error(`the sidecar of ${member} does not answer`);
            return before === JSON.stringify(await cluster.incarnations());
        });
    }

    /**
     * Two clients use the Service. The first dials for each write, since an open connection outlives an empty Service.
     * Two go straight to the members, and would keep using a primary that was cut off.
     */
    async startWriters(longestMinutes: number) {
        const domain = `${this.engine === "etcd" ? "db-peer" : "mysql"}.${this.scenario.namespace}.svc`;
        const hosts = [0, 1, 2, 3, 4].map((ordinal) => `${this.cluster.cluster}-${ordinal}.${domain}`);
        for (const manner of [{ redial: true }, {}, { roam: hosts }, { roam: hosts.toReversed() }]) {
            this.writers.push(await this.cluster.startWriter({ ...manner, pauseMs: 100, longestMinutes }));
            await sleep(1000);
        }
        this.consistency = await startConsistencyCheck(this.cluster, hosts, longestMinutes);
    }
}
