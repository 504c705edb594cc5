import type { ConfigMap, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { annotations, claimName, stateName } from "../description";
import { tolerating } from "../kubernetes/api";
import type { ClusterRecord, VolumeNote } from "./record";
import type { Site } from "./site";

export function recordOf(state: ConfigMap | undefined): ClusterRecord | undefined {
    const text = state?.data?.record;
    return text ? (JSON.parse(text) as ClusterRecord) : undefined;
}

export function noteOf(claim: PersistentVolumeClaim | undefined): VolumeNote | undefined {
    const text = claim?.metadata?.annotations?.[annotations.volume];
    return text ? (JSON.parse(text) as VolumeNote) : undefined;
}

export async function readRecord(site: Site): Promise<ClusterRecord | undefined> {
    return recordOf(await site.api.get("configmaps", stateName(site.cluster)));
}

/** Stores `next` only if the record is still `observed`. Whoever gets false must observe again. */
export async function swapRecord(
    site: Site,
    observed: ClusterRecord | undefined,
    next: ClusterRecord,
): Promise<boolean> {
    const name = stateName(site.cluster);
    // The ConfigMap also changes for other reasons than the record, and those are no lost race.
    for (let attempt = 0; attempt < 5; attempt++) {
        const state = await site.api.get("configmaps", name);
        const stored = recordOf(state);
        if (stored?.id !== observed?.id || stored?.serial !== observed?.serial) return false;
        const serial = Math.max(observed?.serial ?? 0, next.serial) + 1;
        const change = site.api.patch("configmaps", name, {
            metadata: { resourceVersion: state.metadata?.resourceVersion },
            data: { record: JSON.stringify({ ...next, serial }) },
        });
        if (await tolerating([409], change)) return true;
    }
    return false;
}

/** Lets the other members copy the data of the one that the cluster has recovered from. */
export async function endRecovery(site: Site, record: ClusterRecord): Promise<void> {
    if (await swapRecord(site, record, { ...record, recoveringFrom: undefined })) {
        await site.announce("Recovered", `${site.pod} serves again. The other members now copy its data.`);
    }
}

export async function readClaims(site: Site, members: string[]): Promise<Map<string, PersistentVolumeClaim>> {
    const claims = await Promise.all(
        members.map((member) => site.api.find("persistentvolumeclaims", claimName(member))),
    );
    return new Map(members.flatMap((member, index) => (claims[index] ? [[member, claims[index]]] : [])));
}

export async function readNotes(site: Site, members: string[]): Promise<Record<string, VolumeNote | undefined>> {
    const claims = await readClaims(site, members);
    return Object.fromEntries([...claims].map(([member, claim]) => [member, noteOf(claim)]));
}

export async function writeOwnNote(site: Site, note: VolumeNote): Promise<void> {
    await site.api.patch("persistentvolumeclaims", claimName(site.pod), {
        metadata: { annotations: { [annotations.volume]: JSON.stringify(note) } },
    });
}
