import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Labels } from "./blueprint";

export interface ServiceShape {
    name: string;
    namespace: pulumi.Input<string>;
    labels: pulumi.Input<Labels>;
    annotations?: pulumi.Input<Record<string, pulumi.Input<string>> | undefined>;
    spec: k8s.types.input.core.v1.ServiceSpec;
    protect?: true;
}

export function tcpPort(
    name: string,
    port: number,
    targetPort: string | number = port,
): k8s.types.input.core.v1.ServicePort {
    return { name, port, protocol: "TCP", targetPort };
}

/** Members must find each other before any of them is ready. */
export const headless = { clusterIP: "None", publishNotReadyAddresses: true } as const;

export function createService(
    child: string,
    { spec, annotations, protect, ...metadata }: ServiceShape,
    parent: pulumi.Resource,
): k8s.core.v1.Service {
    // Pulumi's own wait takes 10 s, and fails on any unready pod. The update's Job checks that the Service works.
    const unawaited = pulumi.output(annotations).apply((given) => ({ ...given, "pulumi.com/skipAwait": "true" }));
    return new k8s.core.v1.Service(
        child,
        { metadata: { ...metadata, annotations: unawaited }, spec },
        { parent, protect },
    );
}
