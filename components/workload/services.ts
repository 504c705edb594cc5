import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { setTimeout as sleep } from "node:timers/promises";
import { updateHook } from "../lib/hooks";
import { resolveOne } from "../lib/validation/parse";
import type { ServiceArgs } from "../model/args/cluster";
import type { Labels } from "../model/kubernetes";
import { serviceRule } from "./service-rules";

export type Exposure = pulumi.Output<pulumi.Unwrap<ServiceArgs> | undefined>;

export interface ServiceOptions {
    name: string;
    namespace: pulumi.Input<string>;
    labels: pulumi.Input<Labels>;
    annotations?: pulumi.Input<Record<string, pulumi.Input<string>> | undefined>;
    spec: k8s.types.input.core.v1.ServiceSpec;
    /** The user's `service` argument, for a Service that clients use. */
    exposure?: Exposure;
    protect?: true;
    /** The ready pods that the Service is to lead to, where no Job comes after it. */
    after?: pulumi.Resource;
}

export function tcpPort(
    name: string,
    port: number,
    targetPort: string | number = port,
): k8s.types.input.core.v1.ServicePort {
    return { name, port, protocol: "TCP", targetPort };
}

/** kube-proxy takes up a Service at once, and its endpoints a second later. */
const kubeProxyMs = 1500;

/** Members must find each other before any of them is ready. */
export const headless = { clusterIP: "None", publishNotReadyAddresses: true } as const;

export function createService(
    child: string,
    { spec, annotations, exposure, protect, after, ...metadata }: ServiceOptions,
    parent: pulumi.Resource,
): k8s.core.v1.Service {
    // Pulumi's own wait takes 10 s, and fails on any unready pod. The update's Job checks that the Service works.
    const unawaited = pulumi
        .all([annotations, exposure])
        .apply(([given, asked]) => ({ ...asked?.annotations, ...given, "pulumi.com/skipAwait": "true" }));
    const exposed = exposure && {
        type: exposure.apply((asked) => asked?.type) as pulumi.Output<string>,
        loadBalancerSourceRanges: exposure.apply((asked) => asked?.loadBalancerSourceRanges) as pulumi.Output<string[]>,
    };
    const pause = after && updateHook(child, () => sleep(kubeProxyMs));
    const order = after && { dependsOn: [after], hooks: { afterCreate: pause, afterUpdate: pause } };
    return new k8s.core.v1.Service(
        child,
        { metadata: { ...metadata, annotations: unawaited }, spec: { ...spec, ...exposed } },
        { parent, protect, ...order },
    );
}

/** Resolves this one argument alone, so that the Service is known in a preview even while other arguments are not. */
export function exposureOf(
    kind: string,
    name: string,
    field: string,
    given: ServiceArgs | undefined,
): Exposure | undefined {
    return given && (resolveOne<unknown>(kind, name, field, serviceRule, given, undefined) as Exposure);
}
