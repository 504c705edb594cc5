import type * as pulumi from "@pulumi/pulumi";
import type { ResourcesArgs } from "./resources";
import type { StoreArgs } from "./stores";

/** Backups. No change to them restarts a member. */
export interface BackupArgs extends StoreArgs {
    /**
     * A cron line of five fields, as in "0 3 * * *".
     * @default backups are taken only on request
     */
    schedule?: pulumi.Input<string>;
    /**
     * The schedule's time zone.
     * @default "Etc/UTC"
     */
    timeZone?: pulumi.Input<string>;
    /**
     * How many good backups to keep. Older ones are deleted after the next has succeeded.
     * @default 14, or 1 with `keepDays`
     */
    keep?: pulumi.Input<number>;
    /**
     * For how many days back a restore must stay possible. A backup is deleted only when neither this nor `keep` needs it.
     * @default `keep` alone decides
     */
    keepDays?: pulumi.Input<number>;
    /**
     * Whether each backup is restored into a scratch server and read before it counts as good. MySQL's logs after
     * it are replayed too.
     * @default false
     */
    verify?: pulumi.Input<boolean>;
    /**
     * How long a backup may take before it is stopped.
     * @default 21600 (6 hours)
     */
    timeoutSeconds?: pulumi.Input<number>;
    /**
     * The CPU and memory of the container that takes a backup. Given, it replaces the default whole.
     * @default requests 10m and 128Mi for etcd, 100m and 768Mi for MySQL. Memory is limited as the server's is, or
     * else to 2Gi; an etcd backup with no `verify` is limited to 512Mi
     */
    resources?: ResourcesArgs;
    /** MySQL only: the shipping of binary logs, for point-in-time recovery (PITR) with `restore.until`. */
    pointInTime?: PointInTimeArgs;
}

/** The shipping of MySQL's binary logs to the backup store, for point-in-time recovery (PITR). */
export interface PointInTimeArgs {
    /**
     * Whether to ship them.
     * @default true
     */
    enabled?: boolean;
    /**
     * The pause between shipments, which bounds the writes that are lost with the whole cluster.
     * @default 30
     */
    intervalSeconds?: pulumi.Input<number>;
}

/** The data that a new cluster begins with, or with `into` the tables that a running one gets. It acts once, and never overwrites data. */
export interface RestoreArgs extends StoreArgs {
    /**
     * The `name` of the cluster that was backed up, or "namespace/name" where the store has several of that name.
     * A VaultEtcd's backups are under `<name>-etcd`.
     * @default this cluster's own namespace and name
     */
    cluster?: pulumi.Input<string>;
    /**
     * A backup's id, as `npx quorate backups` lists it.
     * @default "latest"
     */
    backup?: pulumi.Input<string>;
    /**
     * For a migration from another server, in place of `cluster` and `backup`: the path in the store of an
     * `etcdctl snapshot save` or `mysqldump` file.
     */
    file?: pulumi.Input<string>;
    /**
     * MySQL only: the database for a `file` that has no `USE` statement. It is created if need be.
     * @default the one in mysqldump's header, or else the only one of `databases`
     */
    database?: pulumi.Input<string>;
    /**
     * MySQL only, for point-in-time recovery (PITR): a time with its zone, the GTID of the first transaction to leave
     * out, or "latest" for all logs.
     * @default the backup alone
     */
    until?: pulumi.Input<string>;
    /**
     * MySQL only: restore these databases, and leave out all that neither this nor `tables` names.
     * @default all
     */
    databases?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * MySQL only: restore these tables, each as "database.table", and leave out all that neither this nor `databases`
     * names.
     * @default all
     */
    tables?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * MySQL only, for a cluster that runs: the database that gets copies of the tables that `tables` and `databases`
     * name. It is created if need be.
     * @default the restore bootstraps a new cluster
     */
    into?: pulumi.Input<string>;
    /**
     * The CPU and memory of the update's Job, which restores the data. Given, it replaces the default whole.
     * @default requests 10m and 128Mi for etcd, 100m and 768Mi for MySQL. Memory is limited as the server's is, or
     * else to 2Gi
     */
    resources?: ResourcesArgs;
}
