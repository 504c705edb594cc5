// How a component that is built on EtcdCluster makes it look like the project whose place it takes.
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { CertificateKeys, Description } from "../../agent/description";
import type { Container, Labels } from "../cluster/blueprint";
import { standardKeys } from "../cluster/certificates";
import type { EtcdArgs } from "./args";
import type { Flags } from "./flags";

export type EtcdValues = pulumi.Unwrap<EtcdArgs>;
export type CertificateUse = "client" | "server" | "peer";

export interface PodAdditions {
    zone?: string;
    env?: k8s.types.input.core.v1.EnvVar[];
    volumes?: k8s.types.input.core.v1.Volume[];
    volumeMounts?: k8s.types.input.core.v1.VolumeMount[];
    initContainers?: Container[];
    sidecars?: Container[];
}

export interface MemberValues extends EtcdValues {
    additions?: PodAdditions;
    spread?: Description["spread"];
}

/** What is known of a cluster before any Output has resolved. */
export interface EtcdProfile {
    /** The StatefulSet's name. */
    cluster: string;
    firstOrdinal: number;
    selector: Labels;
    podLabels: Labels;
    memberLabels?: Description["memberLabels"];
    clientService: string;
    headlessService: string;
    /** False where the client Service is not Quorate's, so that an update does not wait for it. */
    awaitClientService: boolean;
    tlsByDefault: boolean;
    flags: Flags;
    keys: Record<CertificateUse, CertificateKeys>;
    organization?: string;
    /** The labels of an operator's resource. */
    ownerLabels?: Labels;
    /** Absent where there is to be no PodDisruptionBudget. */
    budget?: { name: string; labels: Labels; majorityOfThree?: boolean };
}

/** What a parent component hands to its EtcdCluster. It has checked the arguments already. */
export interface EtcdParent {
    profile: EtcdProfile;
    namespace: pulumi.Output<string>;
    values: pulumi.Output<MemberValues>;
    guard: { appliedBy(job: pulumi.CustomResource): void };
    headlessService?: pulumi.Resource;
    clientService?: pulumi.Resource;
    /** The TLS Secrets that the parent has created, by name. */
    secrets?: Map<string, pulumi.Resource>;
}

export const standardCertificateKeys: EtcdProfile["keys"] = {
    client: standardKeys,
    server: standardKeys,
    peer: standardKeys,
};
