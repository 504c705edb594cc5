import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { NetworkPeerArgs } from "./args/network-policy";
import type { Resources, UnstampedSpec } from "./engine";
import type { Container, EnvVar, Labels, Volume, VolumeMount } from "./kubernetes";
import type { Settings } from "./settings";

/** What a cluster's objects hold. Unlike its layout, this follows from arguments that may be Outputs. */
export interface WorkloadSpec {
    settings: Settings;
    /** What the agent reads. */
    spec: UnstampedSpec;
    /** The labels of every object. */
    labels: Labels;
    podLabels: Labels;
    /** Secrets that the agent reads and does not fill. */
    readSecrets: string[];
    /** What the update's Job alone reads, where the spec `initializes`. */
    initialSources?: { secrets: string[]; configMaps: string[] };
    /** Set where the update's Job may copy another server's data, with what its pod needs for that. */
    copy?: { scratchClassName?: string; resources?: Resources };
    /** Secrets that a backup needs in order to read from the server. */
    backupSecrets: string[];
    /** The URLs of whatever the members connect to outside the cluster. */
    egressUrls: string[];
    /** Those of them that the update's Job connects to as well. */
    jobEgressUrls?: string[];
    /** What else the members may do in Kubernetes. */
    memberRules?: k8s.types.input.rbac.v1.PolicyRule[];
    /** Further ports of the members that the cluster's own pods connect to. */
    ownPorts?: number[];
    /** The cluster that is taken over. With no `peers`, its members are in the namespaces of its endpoints. */
    oldMembers?: { endpoints: string[]; peers?: pulumi.Unwrap<NetworkPeerArgs>[] };
    additions?: PodAdditions;
}

/** What the user adds to the members' pods. */
export interface PodAdditions {
    /** A zone that the members must run in. */
    zone?: string;
    /** For the server's container. */
    env?: EnvVar[];
    volumeMounts?: VolumeMount[];
    volumes?: Volume[];
    initContainers?: Container[];
    sidecars?: Container[];
}
