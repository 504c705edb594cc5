import type * as pulumi from "@pulumi/pulumi";
import type { ClusterArgs, ResourcesArgs, ServiceArgs, TriggersArgs, Untyped } from "../model/args/cluster";
import type { TlsArgs } from "../model/args/tls";

/** A MySQL account, which may connect from any host. */
export interface MysqlUserArgs {
    /**
     * The databases that the user may use. The first is the one in its Secret. Changes apply with no restart.
     * @default none
     */
    databases?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * Whether the user may only read those databases. Changes apply with no restart.
     * @default false
     */
    readOnly?: pulumi.Input<boolean>;
    /**
     * The user's privileges in those databases, as in `["SELECT", "INSERT"]`. Changes apply with no restart.
     * @default all of them
     */
    privileges?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * Privileges on the whole server, as in `["REPLICATION SLAVE", "REPLICATION CLIENT"]`. Changes apply with no restart.
     * @default none
     */
    globalPrivileges?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * How many connections the user may have to each member at once. A change applies to new connections.
     * @default no limit of its own
     */
    maxConnections?: pulumi.Input<number>;
    /**
     * "caching_sha2_password", or for old clients "sha256_password" or, on 8.4, "mysql_native_password". The members
     * restart for the first user of that last one, and after the last.
     * @default "caching_sha2_password"
     */
    authenticationPlugin?: pulumi.Input<string>;
    /**
     * The password. After a change the previous one keeps working until `triggers.retirePasswords`.
     * @default generated
     */
    password?: pulumi.Input<string>;
    /**
     * Other namespaces, which must exist, that get a current copy of the user's Secret. A change restarts nothing.
     * @default none
     */
    secretNamespaces?: string[];
}

/** Publishing of the primary and the replicas in etcd. MySQL serves whether or not that etcd does. */
export interface MysqlDiscoveryArgs {
    /**
     * Whether to publish. Changing it restarts nothing.
     * @default true if there are `endpoints`
     */
    enabled?: boolean;
    /**
     * The URLs of an etcd that exists.
     * @default the cluster gets an EtcdCluster of its own, named `<name>-discovery`
     */
    endpoints?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * A Secret with the `tls.crt`, `tls.key` and `ca.crt` by which to reach https `endpoints`.
     * @default none
     */
    clientSecretName?: pulumi.Input<string>;
    /**
     * The prefix of the keys `primary` and `replicas/<member>`.
     * @default "/mysql/<namespace>/<name>/"
     */
    prefix?: pulumi.Input<string>;
    /**
     * Other namespaces, which must exist, that get a copy of the client Secret of the cluster's own etcd.
     * @default none
     */
    secretNamespaces?: string[];
    /**
     * The CPU and memory of each server of the cluster's own etcd. Given, it replaces the default whole. A change
     * restarts that etcd's members.
     * @default requests 20m and 128Mi
     */
    resources?: ResourcesArgs;
}

/** HAProxy pods between the clients and the members. They ask the members who is the primary, and not the API server. */
export interface MysqlProxyArgs {
    /**
     * Whether `host` and `readHost` lead through the proxies. Changing it restarts no member, and turning it off ends
     * the connections that go through them.
     * @default true
     */
    enabled?: boolean;
    /**
     * How many proxies run, from 2 to 16. A proxy that stops ends its connections.
     * @default 2
     */
    replicas?: pulumi.Input<number>;
    /**
     * An image with `haproxy` 2.6 or later on its PATH, built with Lua and the Prometheus exporter. A change restarts the proxies.
     * @default the stock image of HAProxy 3.0
     */
    image?: pulumi.Input<string>;
    /**
     * The CPU and memory of each HAProxy. Given, it replaces the default whole. A change restarts the proxies.
     * @default requests 100m and 64Mi, and a memory limit of 512Mi
     */
    resources?: ResourcesArgs;
}

/** SQL that runs once, before a new cluster takes clients. It does not run on one that exists, is restored or has `replicateFrom`. */
export interface MysqlInitSqlArgs {
    /**
     * Each entry is a statement, or a whole file's text. They run first.
     * @default none
     */
    statements?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * A ConfigMap whose keys are files of SQL. They run next, in the order of their names.
     * @default none
     */
    configMapName?: pulumi.Input<string>;
    /**
     * A Secret of the same kind, which runs last.
     * @default none
     */
    secretName?: pulumi.Input<string>;
    /**
     * The database that each entry and file starts in. It is created if need be.
     * @default the only one of `databases`
     */
    database?: pulumi.Input<string>;
}

/** A MySQL server that the cluster copies and then follows. The cluster takes no writes until it is promoted. */
export interface MysqlReplicateFromArgs {
    /** The source's host name or address. It must lead to the source's primary, also after a failover there. */
    host: pulumi.Input<string>;
    /**
     * The source's port.
     * @default 3306
     */
    port?: pulumi.Input<number>;
    /** A Secret with the `username` and `password` of an account at the source. The members read it every 10 s. */
    credentialsSecretName: pulumi.Input<string>;
    /**
     * A Secret with the `ca.crt` that the source's certificate must lead to. The name in that is not checked.
     * @default TLS if the source offers it, with no check of its certificate
     */
    caSecretName?: pulumi.Input<string>;
    /**
     * Opens the cluster for writes, once the source is read-only and all of it is applied. It restarts nothing.
     * @default false
     */
    promote?: boolean;
    /**
     * A StorageClass for the copy's scratch space, which gets a volume of twice `storage.size`.
     * @default the node's disk
     */
    scratchClassName?: pulumi.Input<string>;
    /**
     * The CPU and memory of the update's Job, which makes the copy.
     * @default as for `restore`
     */
    resources?: ResourcesArgs;
}

/** One-off actions. Each is a string that acts once each time it changes. */
export interface MysqlTriggersArgs extends TriggersArgs {
    /** By account name, "root" included: generates a new password. The old one works until `retirePasswords`. */
    rotatePasswords?: Record<string, pulumi.Input<string>>;
    /** Ends every account's previous password. */
    retirePasswords?: pulumi.Input<string>;
    /** With `replicateFrom.promote`: promotes although the source is gone or takes writes. Its last writes may be lost. */
    forcePromotion?: pulumi.Input<string>;
}

/** The arguments of a MysqlCluster. */
export interface MysqlClusterArgs extends ClusterArgs {
    /**
     * Databases to create. One that is removed from the list is never dropped.
     * @default none
     */
    databases?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * Accounts by name, each with a connection Secret. One that is removed from here is dropped. A change restarts
     * nothing.
     * @default none
     */
    users?: Record<string, MysqlUserArgs>;
    /**
     * SQL that runs once on a new cluster. A change to it later does nothing.
     * @default none
     */
    initSql?: MysqlInitSqlArgs;
    /**
     * A server to copy and follow, for a migration or a standby. A cluster that exists becomes read-only and follows it.
     * It may be removed only after a promotion. A change restarts nothing.
     * @default none
     */
    replicateFrom?: MysqlReplicateFromArgs;
    /**
     * Root's password. After a change the previous one keeps working until `triggers.retirePasswords`.
     * @default generated
     */
    rootPassword?: pulumi.Input<string>;
    /**
     * A Secret of your own with `ROOT_PASSWORD`, and optionally a first `USER` with its `PASSWORD` and `DATABASE`.
     * It is read at each update. After editing it, change `triggers.retry`.
     * @default none
     */
    secretName?: pulumi.Input<string>;
    /**
     * mysqld's options, as in `{ max_connections: 500 }`. Dynamic ones apply at once, and others restart the members.
     * @default the buffer pool follows the memory limit, and tables without a primary key get an invisible one
     */
    settings?: pulumi.Input<Record<string, Untyped>>;
    /**
     * How far a replica may fall behind before it leaves the replica Service. Changing it restarts nothing.
     * @default 30
     */
    maxLagSeconds?: pulumi.Input<number>;
    /**
     * How much of each volume the binary logs may take, as in "50Gi". Logs that a member or the archive still needs are
     * kept beyond it while there is room, and any log goes before the volume fills. Changing it restarts nothing.
     * @default a quarter of `storage.size`
     */
    binlogSpaceLimit?: pulumi.Input<string>;
    /**
     * The ordinal of the member that each update leaves as the primary. A failover still goes to any member. A change
     * is a switchover.
     * @default an update leaves the primary where it is
     */
    preferredPrimary?: pulumi.Input<number>;
    /**
     * The replicas' Service, as `service` is the primary's. A change restarts nothing.
     * @default a ClusterIP
     */
    readService?: ServiceArgs;
    /**
     * A proxy, with which a failover needs no API server and a switchover refuses no connection.
     * @default off
     */
    proxy?: MysqlProxyArgs;
    /**
     * A headless Service of the cluster's own, where the shared name `mysql` is taken. It cannot be changed.
     * @default the `mysql` Service, shared by the namespace's clusters
     */
    headlessServiceName?: string;
    /**
     * Publishing of the primary and the replicas in etcd. A change restarts no MySQL member.
     * @default off
     */
    discovery?: MysqlDiscoveryArgs;
    /** Certificates. */
    tls?: TlsArgs;
    /** One-off actions. */
    triggers?: MysqlTriggersArgs;
}

/** How an application connects as one user. */
export interface MysqlUser {
    /** The Secret with `type`, `host`, `port`, `username`, `password`, `database`, `ca.crt` and URLs. */
    secretName: pulumi.Output<string>;
    /** The account's name. */
    username: pulumi.Output<string>;
    /** The password, as a secret. */
    password: pulumi.Output<string>;
    /** A `mysql://` URL of the primary, as a secret. It does not ask for TLS, which the driver must. */
    url: pulumi.Output<string>;
}

/** Where the primary and the replicas are published. */
export interface MysqlDiscovery {
    /** The URLs of the etcd. */
    endpoints: pulumi.Output<string[]>;
    /** The prefix of the keys `primary` and `replicas/<member>`. */
    prefix: pulumi.Output<string>;
    /** The Secret with which to reach that etcd, if it needs one. */
    clientSecretName?: pulumi.Output<string>;
}
