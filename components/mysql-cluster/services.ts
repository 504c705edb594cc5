import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { mysqlContract, mysqlPort } from "../../agent/contract/mysql";
import { listeners, proxyLabels } from "../../agent/contract/mysql-proxy";
import type { Labels } from "../model/kubernetes";
import type { ClusterLayout } from "../model/layout";
import { createService, exposureOf, headless, type ServiceOptions, tcpPort } from "../workload/services";
import type { MysqlClusterArgs } from "./args";
import { commonLabels, serviceTypeLabel } from "./labels";
import { proxySelector } from "./proxy/pod";

export const sharedServiceName = "mysql";

export const serviceNames = (cluster: string): { primary: string; replicas: string; any: string } => ({
    primary: `${cluster}-master`,
    replicas: `${cluster}-replicas`,
    any: cluster,
});

const clientPort = tcpPort("mysql", mysqlPort);
/** Upstream's port for its own backups. It is kept for selectors and policies that name it, and nothing answers there. */
const sidecarPort = { name: "sidecar-http", port: 8080, protocol: "TCP" };

export function createHeadlessService(
    parent: pulumi.Resource,
    prefix: string,
    layout: ClusterLayout,
    labels: pulumi.Output<Labels>,
): pulumi.Resource {
    const { headlessService: name, namespace } = layout;
    const spec = { ...headless, ports: [clientPort, tcpPort("prometheus", mysqlContract.metricsPort)] };
    if (name !== sharedServiceName) {
        return createService(
            `${prefix}-headless`,
            { name, namespace, labels, spec: { ...spec, selector: layout.selector } },
            parent,
        );
    }
    // Each cluster of the namespace, in whichever stack, applies the same fields. Deleting them would break the others.
    return new k8s.core.v1.ServicePatch(
        `${prefix}-headless`,
        {
            metadata: { name, namespace, labels: { ...commonLabels, [serviceTypeLabel]: "namespace-nodes" } },
            spec: { ...spec, selector: commonLabels },
        },
        { parent, retainOnDelete: true },
    );
}

type Options = Pick<ServiceOptions, "spec" | "exposure" | "after">;

/** For the pods that `host` and `readHost` lead to. */
type Selectors = Record<"primary" | "replicas", { selector: Labels; port: number }>;

/** Creates a cluster's Services for clients. */
export class ClientServices {
    constructor(
        private readonly parent: pulumi.Resource,
        private readonly prefix: string,
        private readonly layout: ClusterLayout,
        private readonly labels: pulumi.Output<Labels>,
        private readonly args: MysqlClusterArgs,
    ) {}

    ofAllMembers(): pulumi.Resource {
        const selector = { ...this.layout.selector, healthy: "yes" };
        return this.create("any", "ready-nodes", { spec: { type: "ClusterIP", selector, ports: [clientPort] } });
    }

    direct(): pulumi.Resource[] {
        const { selector } = this.layout;
        return this.hosts({
            primary: { selector: { ...selector, role: "master" }, port: mysqlPort },
            replicas: { selector: { ...selector, role: "replica", healthy: "yes" }, port: mysqlPort },
        });
    }

    /** They keep their clients on the members until the proxies are ready. */
    throughProxy(ready: pulumi.Resource): pulumi.Resource[] {
        const selector = { ...proxySelector(this.layout.name), [proxyLabels.inService]: "yes" };
        return this.hosts(
            { primary: { selector, port: listeners.writes }, replicas: { selector, port: listeners.reads } },
            ready,
        );
    }

    private hosts(to: Selectors, after?: pulumi.Resource): pulumi.Resource[] {
        const options = (which: keyof Selectors, argument: "service" | "readService"): Options => ({
            spec: { selector: to[which].selector, ports: [tcpPort("mysql", mysqlPort, to[which].port), sidecarPort] },
            exposure: exposureOf("MysqlCluster", this.prefix, argument, this.args[argument]),
            after,
        });
        return [
            this.create("primary", "master", options("primary", "service")),
            this.create("replicas", "ready-replicas", options("replicas", "readService")),
        ];
    }

    private create(which: keyof Selectors | "any", type: string, options: Options): pulumi.Resource {
        const { name: cluster, namespace, protect } = this.layout;
        const labels = this.labels.apply((all) => ({ ...all, [serviceTypeLabel]: type }));
        const name = serviceNames(cluster)[which];
        return createService(`${this.prefix}-${which}`, { ...options, name, namespace, labels, protect }, this.parent);
    }
}
