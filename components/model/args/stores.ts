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

/** Where backups are kept. Give `s3` or `volumeClaimName`. */
export interface StoreArgs {
    /** A bucket. */
    s3?: S3Args;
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
