// What an engine's component hands to the parts that all clusters share.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { bytesOf, type Description, type EngineName } from "../../agent/description";
import { restorePlan } from "../backup/plans";
import type { ClusterArgs, TlsArgs, TriggersArgs } from "./args";
import { mirrored } from "./registry";
import { minorOf, type Releases } from "./rules";

export type Labels = Record<string, string>;
export type Container = k8s.types.input.core.v1.Container;

export const defaultDomain = "cluster.local";
export const clusterLabel = "quorate/cluster";

/** On the agent's pods that are no members. */
export const agentLabel = "quorate/agent";

/** The shared arguments with every Output resolved. */
export type ClusterValues = pulumi.Unwrap<ClusterArgs & { tls?: TlsArgs; triggers?: TriggersArgs }>;

export interface Defaults {
    version: string;
    releases: Releases;
    imageOf: (release: string) => string;
    size: string;
    resources: NonNullable<ClusterValues["resources"]>;
}

export interface Settings extends ClusterValues {
    namespace: string;
    replicas: number;
    /** In full, as in "3.7.5". */
    version: string;
    image: string;
    storage: { size: string; bytes: number; className?: string; retain: boolean };
    resources: NonNullable<ClusterValues["resources"]>;
    timeoutSeconds: number;
}

export const defaultNamespace = "default";
export const defaultReplicas = 3;
export const defaultTimeoutSeconds = (replicas = defaultReplicas): number => 300 + 100 * replicas;

export function namespaceOf({ namespace }: Pick<ClusterArgs, "namespace">): pulumi.Output<string> {
    return pulumi.output(namespace).apply((given) => given || defaultNamespace);
}

export function withDefaults(values: ClusterValues, defaults: Defaults): Settings {
    const asked = values.version ?? defaults.version;
    const version = defaults.releases[asked] ?? asked;
    const replicas = values.replicas ?? defaultReplicas;
    const size = values.storage?.size ?? defaults.size;
    return {
        ...values,
        namespace: values.namespace ?? defaultNamespace,
        replicas,
        version,
        image: values.image ?? mirrored(defaults.imageOf(version), values.registry),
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

/** Where a component's children go. */
export interface Home {
    /** The Pulumi name that children's names start with. */
    prefix: string;
    /** The name that the Kubernetes objects' names start with. */
    cluster: string;
    namespace: pulumi.Output<string>;
    labels: pulumi.Input<Labels>;
    parent: pulumi.Resource;
}

/** A Secret that Pulumi creates empty, and the agent fills. */
export interface FilledSecret {
    name: string;
    /** Other namespaces that get a copy. */
    copies: string[];
    /** Set where the parent component has created the Secret in the cluster's own namespace. */
    madeByParent?: boolean;
    /** Whether its certificate comes from `tls.issuer`, if there is one. */
    issuable?: boolean;
}

/** All that decides which resources exist and what they are called. None of it is ever unknown in a preview. */
export interface Outline {
    engine: EngineName;
    /** The StatefulSet's name, from which the others are made. */
    name: string;
    /** The name that its backups are filed under, which for MySQL is in its labels too. */
    ownName: string;
    namespace: pulumi.Output<string>;
    firstOrdinal: number;
    maxReplicas: number;
    headlessService: string;
    /** Fixed for the cluster's life. */
    selector: Labels;
    secrets: FilledSecret[];
    /** Absent when there are no backups. */
    backups?: { shipLogs: boolean };
    protect?: true;
    /** Whether a cert-manager issuer is named. */
    issuer: boolean;
    monitoring: MonitoringParts;
    networkPolicy: boolean;
}

export type MonitoringParts = Record<"podMonitor" | "alerts" | "dashboard", boolean>;

/** An optional feature is on once its argument is given, unless that says otherwise. */
const isOn = (feature: { enabled?: boolean } | undefined): boolean =>
    feature !== undefined && feature.enabled !== false;

export function optionalParts(
    { backup, deletionProtection, monitoring, networkPolicy, tls }: ClusterArgs & { tls?: TlsArgs },
    engine: EngineName,
): Pick<Outline, "backups" | "protect" | "issuer" | "monitoring" | "networkPolicy"> {
    const has = (part: keyof MonitoringParts): boolean => isOn(monitoring) && monitoring?.[part] !== false;
    return {
        issuer: tls?.issuer !== undefined,
        monitoring: { podMonitor: has("podMonitor"), alerts: has("alerts"), dashboard: has("dashboard") },
        networkPolicy: isOn(networkPolicy),
        backups: backup && { shipLogs: engine === "mysql" && backup.pointInTime?.enabled !== false },
        // Never false, which would override the component's own `protect` option.
        protect: deletionProtection || undefined,
    };
}

/** The rest, which follows from arguments that may be Outputs. */
export interface Blueprint {
    settings: Settings;
    description: Omit<Description, "revision">;
    /** The labels of every object. */
    labels: Labels;
    podLabels: Labels;
    /** Secrets that the agent reads and does not fill. */
    readSecrets: string[];
    /** Those that a backup needs of them. */
    backupSecrets: string[];
    userId: number;
    gracePeriodSeconds: number;
    server: Container;
    /** Absent where the server's own probe asks the agent already. */
    sidecarReadiness?: k8s.types.input.core.v1.Probe;
    /** Run after the agent has prepared the member, and before the server. */
    initContainers: Container[];
    sidecars: Container[];
    volumes: k8s.types.input.core.v1.Volume[];
    agentMounts?: k8s.types.input.core.v1.VolumeMount[];
    /** The URLs of whatever else the members connect to. */
    reaches: string[];
    /** A zone that the members must run in. */
    zone?: string;
    /** Anything else whose change must restart the members. */
    restartOn?: unknown;
}

type SharedDescription = Omit<Description, "revision" | "engine" | "certificates">;

export function sharedDescription(outline: Outline, settings: Settings): SharedDescription {
    const { size, bytes, className } = settings.storage;
    const { recover, rotateCa, retireCa } = settings.triggers ?? {};
    return {
        format: 1,
        firstOrdinal: outline.firstOrdinal,
        replicas: settings.replicas,
        maxReplicas: outline.maxReplicas,
        headlessService: outline.headlessService,
        clusterDomain: settings.clusterDomain ?? defaultDomain,
        version: minorOf(settings.version),
        storage: { size, bytes, className },
        triggers: { recover, rotateCa, retireCa },
        restore: settings.restore && restorePlan(`${settings.namespace}/${outline.ownName}`, settings.restore),
    };
}
