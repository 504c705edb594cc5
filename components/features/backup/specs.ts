// What the agent is told about backups and restores.
import {
    backupCronJobVariable,
    type BackupSpec,
    noBackupsVariable,
    type RestoreSpec,
} from "../../../agent/contract/backup";
import type { ClusterSpec } from "../../../agent/contract/spec";
import type { EnvVar } from "../../model/kubernetes";
import type { ClusterLayout } from "../../model/layout";
import { defaultLogIntervalSeconds, type Settings } from "../../model/settings";
import { shortName } from "../../pods/job";
import { storeAccess } from "./stores/registry";

export const backupCronJobName = (cluster: string): string => shortName(cluster, "backup");

/** The namespace and name that a cluster's own backups are filed under. */
const filedAs = ({ backupName }: ClusterLayout, { namespace }: Settings): string => `${namespace}/${backupName}`;

export function backupSpec(layout: ClusterLayout, settings: Settings): BackupSpec {
    const { keepDays, keep = keepDays ? 1 : 14, verify = false, pointInTime } = settings.backup ?? {};
    const logShipping = layout.backups?.logShipping;
    return {
        store: storeAccess(settings.backup).spec,
        cluster: filedAs(layout, settings),
        keep,
        keepDays,
        verify,
        logIntervalSeconds: pointInTime?.intervalSeconds ?? defaultLogIntervalSeconds,
        workloads: {
            backupCronJob: backupCronJobName(layout.name),
            logShipper: logShipping ? `${layout.name}-${logShipping.name}` : "",
        },
    };
}

/** For the update's Job, which therefore runs when `backup` is removed, and clears the status that it leaves. */
export const backupsEnv = ({ name, backups }: ClusterLayout): EnvVar[] => [
    backups
        ? { name: backupCronJobVariable, value: backupCronJobName(name) }
        : { name: noBackupsVariable, value: "true" },
];

export function restoreSpecs(layout: ClusterLayout, settings: Settings): Pick<ClusterSpec, "restore" | "tableRestore"> {
    if (!settings.restore) return {};
    const {
        cluster = filedAs(layout, settings),
        backup,
        file,
        database,
        until,
        databases,
        tables,
        into,
    } = settings.restore;
    const store = storeAccess(settings.restore).spec;
    const id = backup === "latest" ? undefined : backup;
    const spec: RestoreSpec = { store, cluster, backup: id, file, database, until, databases, tables, into };
    return into === undefined ? { restore: spec } : { tableRestore: spec };
}
