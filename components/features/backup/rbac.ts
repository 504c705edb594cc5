// The rights that backups need beyond those of their own pods.
import { backupLeaseName } from "../../../agent/contract/names";
import type { ClusterLayout } from "../../model/layout";
import { allow, type PolicyRule } from "../../pods/rbac";
import { backupCronJobName } from "./specs";

/** To make a Job of that name from the CronJob. A server-side apply needs create, which is then checked by name. */
export function unaskedBackupRules({ name, backups }: ClusterLayout, jobOf: (cronJob: string) => string): PolicyRule[] {
    if (!backups) return [];
    const cronJob = backupCronJobName(name);
    return [
        ...allow(["get"], "cronjobs", [cronJob], "batch"),
        ...allow(["get", "create", "patch", "delete"], "jobs", [jobOf(cronJob)], "batch"),
    ];
}

/** The leader's sidecar releases the Lease of a backup that was killed. */
export function backupLeaseRules({ name, backups }: ClusterLayout): PolicyRule[] {
    return allow(["get", "patch"], "leases", backups ? [backupLeaseName(name)] : [], "coordination.k8s.io");
}
