import type * as pulumi from "@pulumi/pulumi";
import type { BackupPlan, RestorePlan, StorePlan } from "../../agent/description";
import type { BackupArgs, RestoreArgs, StoreArgs } from "./args";

export type StoreValues = pulumi.Unwrap<StoreArgs>;

function storePlan({ s3, volumeClaimName, encryptionSecretName }: StoreValues): StorePlan {
    if (!s3) return { volumeClaimName, encryptionSecretName };
    const { bucket, prefix = "", endpoint, region = "us-east-1", credentialsSecretName, caSecretName } = s3;
    return { s3: { bucket, prefix, endpoint, region, credentialsSecretName, caSecretName }, encryptionSecretName };
}

export function storeSecrets({ s3, encryptionSecretName }: StoreValues = {}): string[] {
    return [s3?.credentialsSecretName, s3?.caSecretName, encryptionSecretName].filter((name) => name !== undefined);
}

/** `own` is the cluster's namespace and name, with a slash between. */
export function backupPlan(own: string, backup: pulumi.Unwrap<BackupArgs>): BackupPlan {
    const { keep = 14, verify = false, pointInTime } = backup;
    return {
        store: storePlan(backup),
        cluster: own,
        keep,
        verify,
        logIntervalSeconds: pointInTime?.intervalSeconds ?? 30,
    };
}

export function restorePlan(own: string, restore: pulumi.Unwrap<RestoreArgs>): RestorePlan {
    const { cluster = own, backup, file, until } = restore;
    return { store: storePlan(restore), cluster, backup: backup === "latest" ? undefined : backup, file, until };
}
