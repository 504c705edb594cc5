import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { mysqlContract, mysqlPort } from "../../agent/contract/mysql";
import type { Labels } from "../model/kubernetes";
import type { ClusterLayout } from "../model/layout";
import { createService, exposureOf, headless, tcpPort } from "../workload/services";
import type { MysqlClusterArgs } from "./args";
import { commonLabels, serviceTypeLabel } from "./labels";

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

export function createClientServices(
    parent: pulumi.Resource,
    prefix: string,
    layout: ClusterLayout,
    labels: pulumi.Output<Labels>,
    args: MysqlClusterArgs,
): pulumi.Resource[] {
    const { selector, namespace, protect } = layout;
    const names = serviceNames(layout.name);
    const create = (
        which: keyof typeof names,
        type: string,
        spec: k8s.types.input.core.v1.ServiceSpec,
        argument?: "service" | "readService",
    ): pulumi.Resource => {
        const exposure = argument && exposureOf("MysqlCluster", prefix, argument, args[argument]);
        const typed = labels.apply((all) => ({ ...all, [serviceTypeLabel]: type }));
        return createService(
            `${prefix}-${which}`,
            { name: names[which], namespace, labels: typed, spec, exposure, protect },
            parent,
        );
    };
    return [
        create(
            "primary",
            "master",
            { selector: { ...selector, role: "master" }, ports: [clientPort, sidecarPort] },
            "service",
        ),
        create("any", "ready-nodes", {
            type: "ClusterIP",
            selector: { ...selector, healthy: "yes" },
            ports: [clientPort],
        }),
        create(
            "replicas",
            "ready-replicas",
            {
                selector: { ...selector, role: "replica", healthy: "yes" },
                ports: [clientPort, sidecarPort],
            },
            "readService",
        ),
    ];
}
