import type * as pulumi from "@pulumi/pulumi";
import type { ClusterArgs, TriggersArgs, Untyped } from "../model/args/cluster";
import type { NetworkPeerArgs } from "../model/args/network-policy";
import type { TlsArgs } from "../model/args/tls";

/** Certificates. */
export interface EtcdTlsArgs extends TlsArgs {
    /**
     * Whether a client that uses TLS must show a certificate. With false, etcd looks at none, so each user of `auth`
     * needs a password. A change restarts the members.
     * @default true
     */
    requireClientCertificate?: boolean;
    /**
     * The lifetime of clients' certificates. It is long because Vault and Vitess read theirs only at start. A change
     * issues them again, with no restart.
     * @default 315360000 (10 years)
     */
    clientLifetimeSeconds?: pulumi.Input<number>;
    /**
     * A Secret of your own with a client's `tls.crt`, `tls.key` and `ca.crt`, which fills the client Secret. etcd then
     * lets in every certificate of that CA. A new CA restarts the members.
     * @default the certificate is issued in the cluster
     */
    clientSecretName?: pulumi.Input<string>;
}

/** The keys that a role may use, by prefix. The empty prefix covers every key. */
export interface EtcdRoleArgs {
    /**
     * Prefixes that may be read and watched.
     * @default none
     */
    read?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * Prefixes that may also be written.
     * @default none
     */
    readWrite?: pulumi.Input<pulumi.Input<string>[]>;
}

/** A user of etcd, who logs in with a client certificate or a password. */
export interface EtcdUserArgs {
    /**
     * Names from `roles`, or "root" for every permission.
     * @default none
     */
    roles?: string[];
    /**
     * A password of at most 72 bytes. After a change the previous one stops working at once.
     * @default none, unless `generatePassword` is set
     */
    password?: pulumi.Input<string>;
    /**
     * Whether the user gets a generated password, which `triggers.rotatePasswords` replaces.
     * @default false
     */
    generatePassword?: boolean;
    /**
     * Other namespaces, which must exist, that get a current copy of the user's Secret.
     * @default none
     */
    secretNamespaces?: string[];
}

/** etcd's own authentication. Changes apply with no restart. */
export interface EtcdAuthArgs {
    /**
     * Whether etcd checks who may use which keys. The main client Secret keeps every permission.
     * @default true if there are users or roles
     */
    enabled?: boolean;
    /**
     * Roles by name.
     * @default none
     */
    roles?: Record<string, EtcdRoleArgs>;
    /**
     * Users by name. Each gets a Secret. One that is removed from here loses its permissions at once.
     * @default none
     */
    users?: Record<string, EtcdUserArgs>;
}

/** One-off actions. Each is a string that acts once each time it changes. */
export interface EtcdTriggersArgs extends TriggersArgs {
    /**
     * By user name, Quorate's own "_quorate-agent" and "_quorate-client" included: generates a new password. The old one
     * stops working at once.
     */
    rotatePasswords?: Record<string, pulumi.Input<string>>;
}

/** A running etcd that the members join, and then replace. Each Secret must be in the cluster's own namespace. */
export interface EtcdTakeOverArgs {
    /** The old cluster's client URLs: its Service, its members, or both. */
    endpoints: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * A Secret with the `username` and `password` of a user with the role root. With no `username`, it is root.
     * @default no login, or one by the client certificate
     */
    credentialsSecretName?: pulumi.Input<string>;
    /**
     * For https endpoints: a Secret with their `ca.crt`, and with `tls.crt` and `tls.key` if they ask for a
     * certificate. The new members let in that CA's clients, until `triggers.retireCa`.
     * @default none
     */
    clientSecretName?: pulumi.Input<string>;
    /**
     * For old peers with TLS: a Secret with the `tls.crt` and `tls.key` of their CA, from which each new member gets a
     * certificate.
     * @default none
     */
    peerCaSecretName?: pulumi.Input<string>;
    /**
     * In place of `peerCaSecretName`: a Secret with the old peers' `ca.crt`, and a `tls.crt` and `tls.key` from that CA
     * for the new members' host names.
     * @default none
     */
    peerSecretName?: pulumi.Input<string>;
    /**
     * For old members that sign their tokens as JWTs: a Secret with that private key, as its only key or as
     * `jwt-token.pem`.
     * @default none
     */
    jwtSecretName?: pulumi.Input<string>;
    /**
     * Where the old members run, for `networkPolicy` to let them reach the peer port and be reached.
     * @default the namespaces of the Services in `endpoints`
     */
    networkPeers?: pulumi.Input<pulumi.Input<NetworkPeerArgs>[]>;
    /**
     * The second step, which cannot be undone: removes the old members, applies `auth`, and restarts the new members
     * until their peers use Quorate's own TLS.
     * @default false
     */
    removeOldMembers?: boolean;
    /**
     * Takes the new members out of the old cluster, and then stops them. It is refused after the second step.
     * @default false
     */
    abandon?: boolean;
}

/** The arguments of every component that runs etcd. */
export interface EtcdArgs extends ClusterArgs {
    /** Certificates. */
    tls?: EtcdTlsArgs;
    /**
     * Other namespaces, which must exist, that get a current copy of the client Secret. A change restarts nothing.
     * @default none
     */
    secretNamespaces?: string[];
    /**
     * etcd's flags, without their dashes, as in `{ "heartbeat-interval": 250 }`. A change restarts the members.
     * @default compaction is on, and the quota follows `storage.size`
     */
    extraFlags?: pulumi.Input<Record<string, Untyped>>;
    /**
     * etcd's own authentication. A change restarts nothing.
     * @default off
     */
    auth?: EtcdAuthArgs;
    /**
     * A running etcd to migrate from, with no downtime. It is for a new cluster alone, and may be removed once
     * `removeOldMembers` has succeeded.
     * @default the cluster starts empty
     */
    takeOver?: EtcdTakeOverArgs;
    /** One-off actions. */
    triggers?: EtcdTriggersArgs;
}

/** What runs an etcd's members. */
export const EtcdBackend = { Native: "native", Operator: "operator" } as const;
export type EtcdBackend = (typeof EtcdBackend)[keyof typeof EtcdBackend];

/** The arguments of an EtcdCluster. */
export interface EtcdClusterArgs extends EtcdArgs {
    /**
     * With "operator", an etcd operator of your own runs the members, from an `etcd.database.coreos.com/v1beta2`
     * resource. They then have no volumes unless `storage` is given. It cannot be changed.
     * @default "native"
     */
    backend?: EtcdBackend;
}
