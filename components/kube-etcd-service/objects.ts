import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { IpFamily } from "../lib/validation/addresses";
import { type MemberAddresses, sliceEndpointsOf, subsetOf } from "./endpoints";

export interface ServiceTarget {
    parent: pulumi.Resource;
    /** Starts each child's Pulumi name. */
    prefix: string;
    /** The Service's name. */
    name: string;
    namespace: pulumi.Output<string>;
    port: pulumi.Output<number>;
}

/** Whoever edited an object owns the edited field, and a repair must take it back. */
const takeOwnership = { "pulumi.com/patchForce": "true" };

export function createDnsService({ prefix, name, namespace, port, parent }: ServiceTarget): k8s.core.v1.Service {
    // A preview tries a replacement out on the Service that is still there, which fails in just the cases that need
    // one. The provider skips that trial when an input is unknown, so the Service gets one that counts for nothing.
    const untried: pulumi.ResourceTransformation = ({ props, opts }) => ({
        props: { ...props, status: pulumi.output(pulumi.unknown) },
        opts,
    });
    return new k8s.core.v1.Service(
        `${prefix}-service`,
        {
            metadata: { name, namespace, annotations: takeOwnership },
            spec: { type: "ClusterIP", clusterIP: "None", ports: [{ port }] },
        },
        {
            parent,
            transformations: pulumi.runtime.isDryRun() ? [untried] : [],
            ignoreChanges: ["status"],
            // Applying a port adds it beside one that someone else set, and two unnamed ports are invalid.
            replaceOnChanges: ["spec.ports[*].port", "spec.type"],
            deleteBeforeReplace: true,
        },
    );
}

export function createEndpoints(
    { prefix, name, namespace, parent }: ServiceTarget,
    service: pulumi.Resource,
    members: pulumi.Output<MemberAddresses>,
): pulumi.Resource {
    const metadata = {
        // Kubernetes deletes the Endpoints with their Service. Using the Service's output has Pulumi replace both.
        name: service.urn.apply(() => name),
        namespace,
        labels: { "endpointslice.kubernetes.io/skip-mirror": "true" },
        annotations: takeOwnership,
    };
    return new k8s.core.v1.Endpoints(
        `${prefix}-endpoints`,
        { metadata, subsets: [members.apply(subsetOf)] },
        { parent },
    );
}

export function createEndpointSlice(
    { prefix, name, namespace, port, parent }: ServiceTarget,
    service: pulumi.Resource,
    members: pulumi.Output<MemberAddresses>,
    family: IpFamily,
): pulumi.Resource {
    const labels = { "endpointslice.kubernetes.io/managed-by": "cke.cybozu.com", "kubernetes.io/service-name": name };
    return new k8s.discovery.v1.EndpointSlice(
        `${prefix}-${family.toLowerCase()}`,
        {
            metadata: {
                name: family === "IPv4" ? name : `${name}-ipv6`,
                namespace,
                labels,
                annotations: takeOwnership,
            },
            addressType: family,
            endpoints: members.apply((all) => sliceEndpointsOf(all, family)),
            ports: [{ name: "", port }],
        },
        { parent, dependsOn: [service] },
    );
}
