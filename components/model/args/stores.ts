import type * as pulumi from "@pulumi/pulumi";

/** A bucket of any S3-compatible service. */
export interface S3Args {
    /** The bucket, which must exist. */
    bucket: pulumi.Input<string>;
    /**
     * The folder in the bucket. Each cluster has a folder of its own below it.
     * @default the bucket's root
     */
    prefix?: pulumi.Input<string>;
    /**
     * The service's URL, as in "https://s3.example.com".
     * @default Amazon S3
     */
    endpoint?: pulumi.Input<string>;
    /**
     * Whether the bucket goes in the URL's path. If false, it goes in the host name (virtual-hosted style).
     * @default true with an `endpoint`
     */
    forcePathStyle?: pulumi.Input<boolean>;
    /**
     * The bucket's region.
     * @default "us-east-1"
     */
    region?: pulumi.Input<string>;
    /**
     * A Secret with `AWS_ACCESS_KEY_ID` and `AWS_SECRET_ACCESS_KEY`. It is read afresh for each use.
     * @default the pod's own cloud identity: IRSA or EKS Pod Identity
     */
    credentialsSecretName?: pulumi.Input<string>;
    /**
     * A Secret with the `ca.crt` of the endpoint's private CA.
     * @default the public CAs
     */
    caSecretName?: pulumi.Input<string>;
    /**
     * Annotations that give the pod's service account a cloud identity, such as `eks.amazonaws.com/role-arn` for IRSA,
     * which is Amazon's form of Workload Identity.
     * @default none
     */
    serviceAccountAnnotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** A bucket of Google Cloud Storage. */
export interface GcsArgs {
    /** The bucket, which must exist. */
    bucket: pulumi.Input<string>;
    /**
     * The folder in the bucket. Each cluster has a folder of its own below it.
     * @default the bucket's root
     */
    prefix?: pulumi.Input<string>;
    /**
     * The service's URL, for a regional or private endpoint.
     * @default "https://storage.googleapis.com"
     */
    endpoint?: pulumi.Input<string>;
    /**
     * A Secret with a service account's JSON key, under any name. It is read afresh for each use.
     * @default the pod's own cloud identity: GKE's Workload Identity
     */
    credentialsSecretName?: pulumi.Input<string>;
    /**
     * A Secret with the `ca.crt` of the endpoint's private CA.
     * @default the public CAs
     */
    caSecretName?: pulumi.Input<string>;
    /**
     * Annotations that give the pod's service account a cloud identity, such as `iam.gke.io/gcp-service-account`.
     * @default none
     */
    serviceAccountAnnotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** A container of Azure Blob Storage. */
export interface AzureArgs {
    /** The storage account's name. */
    account: pulumi.Input<string>;
    /** The container, which must exist. */
    container: pulumi.Input<string>;
    /**
     * The folder in the container. Each cluster has a folder of its own below it.
     * @default the container's root
     */
    prefix?: pulumi.Input<string>;
    /**
     * The URL of the account's Blob service, for another of Azure's clouds or a private endpoint.
     * @default the account's, under blob.core.windows.net
     */
    endpoint?: pulumi.Input<string>;
    /**
     * A Secret with `AZURE_STORAGE_KEY`, `AZURE_STORAGE_SAS_TOKEN`, `AZURE_STORAGE_CONNECTION_STRING`, or a service
     * principal's `AZURE_TENANT_ID`, `AZURE_CLIENT_ID` and `AZURE_CLIENT_SECRET`. It is read afresh for each use.
     * @default the pod's own cloud identity: Microsoft Entra Workload ID
     */
    credentialsSecretName?: pulumi.Input<string>;
    /**
     * A Secret with the `ca.crt` of the endpoint's private CA.
     * @default the public CAs
     */
    caSecretName?: pulumi.Input<string>;
    /**
     * Annotations that give the pod's service account a cloud identity, such as `azure.workload.identity/client-id`.
     * @default none
     */
    serviceAccountAnnotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
}

/** Where backups are kept. Give one of `s3`, `gcs`, `azure` and `volumeClaimName`. */
export interface StoreArgs {
    /** A bucket of S3, or of a service like it. */
    s3?: S3Args;
    /** A bucket of Google Cloud Storage. */
    gcs?: GcsArgs;
    /** A container of Azure Blob Storage. */
    azure?: AzureArgs;
    /** A claim in the cluster's namespace, which must exist. */
    volumeClaimName?: pulumi.Input<string>;
    /**
     * A Secret whose `key` encrypts the backups. Keep a copy elsewhere: nothing restores without it.
     * @default no encryption
     */
    encryptionSecretName?: pulumi.Input<string>;
    /**
     * A StorageClass for the working copy of the data, as a temporary volume of twice `storage.size`.
     * @default the node's own disk
     */
    scratchClassName?: pulumi.Input<string>;
}
