// The common arguments once every Output is resolved, and their defaults.
import * as pulumi from "@pulumi/pulumi";
import { bytesOf } from "../../agent/contract/quantity";
import type { ClusterArgs, TriggersArgs } from "./args/cluster";
import type { TlsArgs } from "./args/tls";
import type { Engine, Resources } from "./engine";
import { mirrored } from "./registry";

export type ClusterValues = pulumi.Unwrap<ClusterArgs & { tls?: TlsArgs; triggers?: TriggersArgs }>;

/** The values with their defaults filled in. */
export interface Settings extends ClusterValues {
    namespace: string;
    replicas: number;
    /** In full, as in "3.7.5". */
    version: string;
    image: string;
    storage: { size: string; bytes: number; className?: string; retain: boolean };
    resources: Resources;
    timeoutSeconds: number;
}

export const defaultNamespace = "default";
export const defaultDomain = "cluster.local";
export const defaultReplicas = 3;
export const defaultLogIntervalSeconds = 30;
export const defaultTimeoutSeconds = (replicas = defaultReplicas): number => 300 + 100 * replicas;

export function namespaceOf({ namespace }: Pick<ClusterArgs, "namespace">): pulumi.Output<string> {
    return pulumi.output(namespace).apply((given) => given || defaultNamespace);
}

export function withDefaults(values: ClusterValues, { defaults, versions }: Engine): Settings {
    const asked = values.version ?? versions.default;
    const version = versions.releases[asked] ?? asked;
    const replicas = values.replicas ?? defaultReplicas;
    const size = values.storage?.size ?? defaults.storageSize;
    return {
        ...values,
        namespace: values.namespace ?? defaultNamespace,
        replicas,
        version,
        image: values.image ?? mirrored(versions.imageOf(version), values.registry),
        storage: {
            size,
            bytes: bytesOf(size),
            className: values.storage?.className,
            retain: values.storage?.retain ?? true,
        },
        resources: values.resources ?? defaults.resources,
        timeoutSeconds: values.timeoutSeconds ?? defaultTimeoutSeconds(replicas),
    };
}
