// The RBAC rules of the members and of the update's Job. Each names the cluster's own objects, except that for Events,
// which Kubernetes cannot limit by name.
import { claimName, leaseName, restoreStartName, stateName, upgradeBackupName } from "../../agent/contract/names";
import { backupLeaseRules, unaskedBackupRules } from "../features/backup/rbac";
import { type ClusterLayout, possibleMembers } from "../model/layout";
import type { WorkloadSpec } from "../model/workload";
import { allow, type PolicyRule } from "../pods/rbac";

function commonRules(layout: ClusterLayout, readSecrets: string[]): PolicyRule[] {
    return [
        ...allow(["get", "watch", "patch"], "configmaps", [stateName(layout.name)]),
        ...allow(
            ["get", "watch", "patch"],
            "secrets",
            layout.secrets.map(({ name }) => name),
        ),
        ...allow(["get"], "secrets", readSecrets),
        // A server-side apply of a missing Lease needs create, which is then checked by name.
        ...allow(["get", "create", "patch"], "leases", [leaseName(layout.name)], "coordination.k8s.io"),
    ];
}

export function memberRules(layout: ClusterLayout, workload: WorkloadSpec): PolicyRule[] {
    const { readSecrets, settings } = workload;
    const onClaims = settings.replaceLostMembersAfterSeconds === undefined ? [] : ["delete"];
    return [
        ...commonRules(layout, readSecrets),
        ...allow(["get", "watch"], "statefulsets", [layout.name], "apps"),
        ...allow(["get", "watch", "patch", "delete"], "pods", possibleMembers(layout)),
        ...allow(["create"], "pods/eviction", layout.engine.pod.evictsItself ? possibleMembers(layout) : []),
        ...allow(["get", "patch", ...onClaims], "persistentvolumeclaims", possibleMembers(layout).map(claimName)),
        ...backupLeaseRules(layout),
        ...(workload.memberRules ?? []),
        // Only an Event tells that a backup's pod is refused.
        { apiGroups: [""], resources: ["events"], verbs: layout.backups ? ["create", "list"] : ["create"] },
    ];
}

export function updateRules(layout: ClusterLayout, readSecrets: string[]): PolicyRule[] {
    return [
        ...commonRules(layout, readSecrets),
        ...allow(["patch"], "statefulsets/scale", [layout.name], "apps"),
        ...allow(["get", "watch", "delete"], "pods", possibleMembers(layout)),
        ...allow(["create"], "pods/eviction", possibleMembers(layout)),
        ...allow(["get", "patch"], "persistentvolumeclaims", possibleMembers(layout).map(claimName)),
        // To correct `storage` before there is any data, and with patch also to make the controller try again.
        ...allow(["get", "delete", "create", "patch"], "statefulsets", [layout.name], "apps"),
        ...allow(["delete"], "persistentvolumeclaims", possibleMembers(layout).map(claimName)),
        ...allow(["get", "patch"], "configmaps", layout.restores ? [restoreStartName(layout.name)] : []),
        ...unaskedBackupRules(layout, upgradeBackupName),
        { apiGroups: [""], resources: ["events"], verbs: ["create", "list"] },
    ];
}
