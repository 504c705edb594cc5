import type * as pulumi from "@pulumi/pulumi";
import type { ClusterArgs, TriggersArgs, Untyped } from "../model/args/cluster";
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
