// What the agent is told about backups and restores.
import { type BackupSpec, noBackupsVariable, type RestoreSpec } from "../../../agent/contract/backup";
import type { EnvVar } from "../../model/kubernetes";
import type { ClusterLayout } from "../../model/layout";
import { defaultLogIntervalSeconds, type Settings } from "../../model/settings";
import { cronJobName } from "../../pods/job";
import { storeAccess } from "./stores/registry";

export const backupCronJobName = (cluster: string): string => cronJobName(cluster, "backup");

/** The namespace and name that a cluster's own backups are filed under. */
const filedAs = ({ backupName }: ClusterLayout, { namespace }: Settings): string => `${namespace}/${backupName}`;

export function backupSpec(layout: ClusterLayout, settings: Settings): BackupSpec {
    const { keep = 14, verify = false, pointInTime } = settings.backup ?? {};
    const logShipping = layout.backups?.logShipping;
    return {
        store: storeAccess(settings.backup).spec,
        cluster: filedAs(layout, settings),
        keep,
        verify,
        logIntervalSeconds: pointInTime?.intervalSeconds ?? defaultLogIntervalSeconds,
        workloads: {
            backupCronJob: backupCronJobName(layout.name),
            logShipper: logShipping ? `${layout.name}-${logShipping.name}` : "",
        },
    };
}

/** For the update's Job, which therefore runs when `backup` is removed, and clears the status that it leaves. */
export const noBackupsEnv = ({ backups }: ClusterLayout): EnvVar[] =>
    backups ? [] : [{ name: noBackupsVariable, value: "true" }];

export function restoreSpec(layout: ClusterLayout, settings: Settings): RestoreSpec | undefined {
    if (!settings.restore) return undefined;
    const { cluster = filedAs(layout, settings), backup, file, database, until } = settings.restore;
    const store = storeAccess(settings.restore).spec;
    return { store, cluster, backup: backup === "latest" ? undefined : backup, file, database, until };
}
