import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { ClusterSpec } from "../../contract/spec";
import { isUnused } from "../../core/decide/storage";
import type { PodContext } from "../../core/pod-context";
import { readClaims, volumeInfoOf } from "../../core/record-store";
import { waitUntil } from "../../core/timing";

/**
 * Repairs a first update that asked for storage which could not be had. A claim template is immutable, so the
 * StatefulSet is made again. The caller has seen that it has no pod, and that no claim can hold data.
 */
export async function correctClaims(
    context: PodContext,
    statefulSet: StatefulSet,
    clusterSpec: ClusterSpec,
): Promise<void> {
    const { api, cluster } = context;
    for (const claim of (await readClaims(context, context.members(clusterSpec))).values()) {
        const { metadata, spec } = claim;
        if (spec?.volumeName && !isUnused(volumeInfoOf(claim))) return;
        await api.delete("persistentvolumeclaims", metadata?.name ?? "", metadata?.uid);
    }
    const gone = async (): Promise<boolean> => (await readClaims(context, context.members(clusterSpec))).size === 0;
    if (!(await waitUntil(context.clock, gone, 10_000))) return;

    const { metadata, spec } = statefulSet;
    const { size, className } = clusterSpec.storage;
    const volumeClaimTemplates = spec?.volumeClaimTemplates?.map((template) => ({
        metadata: template.metadata,
        spec: { ...template.spec, storageClassName: className, resources: { requests: { storage: size } } },
    }));
    const corrected = {
        apiVersion: "apps/v1",
        kind: "StatefulSet",
        metadata: { name: cluster, labels: metadata?.labels, annotations: metadata?.annotations },
        spec: { ...spec, replicas: undefined, volumeClaimTemplates },
    };
    // The StatefulSet is applied under Pulumi's own field manager, so that Pulumi's next update meets no conflict.
    const manager = metadata?.managedFields?.find(({ operation }) => operation === "Apply")?.manager ?? "quorate-agent";
    await api.delete("statefulsets", cluster, metadata?.uid);
    await api.apply("statefulsets", cluster, corrected, manager);
    await context.recordEvent(
        "StorageCorrected",
        "Made the StatefulSet again with the corrected storage, as no volume held data yet.",
    );
}

/**
 * The StatefulSet controller applies `storage.retain` only to the claims of pods that exist. Without this, a destroy in
 * hibernation would go by the value from before.
 */
export async function applyRetention(
    context: PodContext,
    { metadata, spec }: StatefulSet,
    members: string[],
): Promise<void> {
    const owner = {
        apiVersion: "apps/v1",
        kind: "StatefulSet",
        name: context.cluster,
        uid: metadata?.uid,
        controller: true,
    };
    const deletes = spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete";
    for (const claim of (await readClaims(context, members)).values()) {
        const { name = "", resourceVersion, ownerReferences: owners = [] } = claim.metadata ?? {};
        const others = owners.filter(({ uid }) => uid !== owner.uid);
        const isOwned = others.length < owners.length;
        if (isOwned === deletes) continue;
        const ownerReferences = deletes ? [...others, owner] : others;
        await context.api.patch("persistentvolumeclaims", name, { metadata: { resourceVersion, ownerReferences } });
    }
}
