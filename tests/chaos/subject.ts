import { setTimeout as sleep } from "node:timers/promises";
import type { Writer } from "../../sandbox/load/writer";
import type { Project } from "../../sandbox/project";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "../cluster/support/etcd";
import { Mysql, shop } from "../cluster/support/mysql";
import type { Scenario } from "../cluster/support/scenario";
import { type ConsistencyCheck, startConsistencyCheck } from "./consistency";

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
    ) {
        this.cluster = engine === "etcd" ? new Etcd(scenario.kubectl, "db") : new Mysql(scenario.kubectl, "db");
        this.project = scenario.project();
    }

    declared() {
        const args = {
            namespace: this.scenario.namespace,
            replicas: this.replicas,
            triggers: { restart: String(this.restarts) },
            // These volumes can fill. They count as their pods' memory, which therefore has no limit.
            storage: { className: "sized", size: "2Gi" },
            resources: { requests: { cpu: "50m" } },
        };
        return this.engine === "etcd"
            ? this.project.component("EtcdCluster", "db", args)
            : this.project.component("MysqlCluster", "db", { ...args, ...shop });
    }

    /** An update rightly fails on a container that has often died, and that the kubelet has not yet started again. */
    async pastBackOff(seconds: number) {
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
    async healed(seconds: number) {
        const { cluster, consistency, replicas, writers } = this;
        const settled = /^(leading|following|primary|replica)$/;
        await waitFor("the cluster to heal", seconds, async () => {
            await cluster.whole(replicas, 0);
            const before = JSON.stringify(await cluster.incarnations());
            await Promise.all([sleep(2500), ...[...writers, consistency].map((client) => client.advances(10))]);
            await cluster.whole(replicas, 0);
            const states = (await cluster.pods()).map(({ metadata }) => metadata.annotations["quorate/state"]);
            if (!states.every((state) => settled.test(state))) throw new Error(`its members say ${states.join("; ")}`);
            return before === JSON.stringify(await cluster.incarnations());
        });
    }

    /** One client uses the Service. Two go straight to the members, and would keep using a primary that was cut off. */
    async startWriters(longestMinutes: number) {
        const domain = `${this.engine === "etcd" ? "db-peer" : "mysql"}.${this.scenario.namespace}.svc`;
        const hosts = [0, 1, 2, 3, 4].map((ordinal) => `${this.cluster.cluster}-${ordinal}.${domain}`);
        for (const roam of [undefined, hosts, hosts.toReversed()]) {
            this.writers.push(await this.cluster.startWriter({ roam, pauseMs: 100, longestMinutes }));
            await sleep(1000);
        }
        this.consistency = await startConsistencyCheck(this.cluster, hosts, longestMinutes);
    }
}
