import type * as pulumi from "@pulumi/pulumi";

/** An issuer of cert-manager, which must put its CA in each Secret's `ca.crt`. */
export interface IssuerArgs {
    /** The issuer's name. */
    name: pulumi.Input<string>;
    /**
     * "Issuer", which must be in the cluster's namespace, "ClusterIssuer", or the kind of an external issuer.
     * @default "Issuer"
     */
    kind?: pulumi.Input<string>;
    /**
     * The API group of an external issuer.
     * @default "cert-manager.io"
     */
    group?: pulumi.Input<string>;
}

/** Certificates. Traffic between members uses TLS whatever is set here. */
export interface TlsArgs {
    /**
     * Whether clients must use TLS. Changing it on etcd restarts the members, and clients must change with them.
     * @default true, and false for EtcdLockserver
     */
    enabled?: boolean;
    /**
     * A Secret with the `tls.crt` and `tls.key` of your own CA, from which the certificates are issued.
     * Setting or changing it rotates the CA.
     * @default a CA is made in the cluster
     */
    caSecretName?: pulumi.Input<string>;
    /**
     * The lifetime of the members' certificates. They are renewed after two thirds of it, with no restart. A change
     * issues them again.
     * @default 7776000 (90 days)
     */
    lifetimeSeconds?: pulumi.Input<number>;
    /**
     * Further host names and IP addresses for the server's certificate, for clients outside Kubernetes. A change issues
     * it again, with no restart.
     * @default none
     */
    extraNames?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * A Secret of your own with the server's `tls.crt`, `tls.key` and `ca.crt`. A renewed certificate is taken up
     * within a minute. Neither that nor a change here restarts anything, but clients must know its CA.
     * @default the certificate is issued in the cluster
     */
    serverSecretName?: pulumi.Input<string>;
    /**
     * A cert-manager issuer for the certificates of the server and of etcd's clients. Renewed ones are taken up within
     * a minute. An issuer with another CA restarts etcd's members, and clients must know that CA.
     * @default they are issued in the cluster
     */
    issuer?: IssuerArgs;
}
