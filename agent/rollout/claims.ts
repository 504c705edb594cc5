import type { StatefulSet } from "kubernetes-types/apps/v1";
import { readClaims } from "../cluster/record-store";
import type { Site } from "../cluster/site";
import type { Description } from "../description";
import { becomes } from "../timing";

/**
 * Repairs a first update that asked for storage which could not be had. A claim template is immutable, so the
 * StatefulSet is made again. The caller has seen that it has no pod and no bound claim, so there is no data to lose.
 */
export async function correctClaims(site: Site, statefulSet: StatefulSet, description: Description): Promise<void> {
    const { api, cluster } = site;
    for (const { metadata, spec } of (await readClaims(site, site.members(description))).values()) {
        if (spec?.volumeName) return;
        await api.delete("persistentvolumeclaims", metadata?.name ?? "", metadata?.uid);
    }
    const gone = async (): Promise<boolean> => (await readClaims(site, site.members(description))).size === 0;
    if (!(await becomes(gone, 10_000))) return;

    const { metadata, spec } = statefulSet;
    const { size, className } = description.storage;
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
    // Under Pulumi's own field manager, so that its next update meets no conflict.
    const manager = metadata?.managedFields?.find(({ operation }) => operation === "Apply")?.manager ?? "quorate-agent";
    await api.delete("statefulsets", cluster, metadata?.uid);
    await api.apply("statefulsets", cluster, corrected, manager);
    await site.announce(
        "StorageCorrected",
        "Made the StatefulSet again with the corrected storage, as no volume existed yet.",
    );
}
