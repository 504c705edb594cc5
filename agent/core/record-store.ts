// Reads and writes the cluster record in the state ConfigMap, and its copies on the members' claims.
import type { ConfigMap, PersistentVolumeClaim } from "kubernetes-types/core/v1";
import { annotations } from "../contract/metadata";
import { claimName, stateName } from "../contract/names";
import type { PodContext } from "./pod-context";
import { tolerating } from "./ports/kubernetes";
import type { ClusterRecord, VolumeInfo } from "./record";
import { decodeRecord, decodeVolumeInfo, encodeRecord, encodeVolumeInfo } from "./stored-formats";

export function recordOf(state: ConfigMap | undefined): ClusterRecord | undefined {
    const text = state?.data?.record;
    return text ? decodeRecord(text) : undefined;
}

export function volumeInfoOf(claim: PersistentVolumeClaim | undefined): VolumeInfo | undefined {
    const text = claim?.metadata?.annotations?.[annotations.volume];
    return text ? decodeVolumeInfo(text) : undefined;
}

export async function readRecord(context: PodContext): Promise<ClusterRecord | undefined> {
    return recordOf(await context.api.get("configmaps", stateName(context.cluster)));
}

/** Stores `next` only if the record is still `observed`. A caller that gets false must observe again. */
export async function swapRecord(
    context: PodContext,
    observed: ClusterRecord | undefined,
    next: ClusterRecord,
): Promise<boolean> {
    const name = stateName(context.cluster);
    // A conflict may come from another key of the ConfigMap, and then the swap is tried again.
    for (let attempt = 0; attempt < 5; attempt++) {
        const state = await context.api.get("configmaps", name);
        const stored = recordOf(state);
        if (stored?.id !== observed?.id || stored?.serial !== observed?.serial) return false;
        const serial = Math.max(observed?.serial ?? 0, next.serial) + 1;
        const change = context.api.patch("configmaps", name, {
            metadata: { resourceVersion: state.metadata?.resourceVersion },
            data: { record: encodeRecord({ ...next, serial }) },
        });
        if (await tolerating([409], change)) return true;
    }
    return false;
}

/** Puts a newer copy of the record back in the state ConfigMap. `source` says where the copy was, for the Event. */
export async function restoreRecord(
    context: PodContext,
    observed: ClusterRecord | undefined,
    copy: ClusterRecord,
    source: string,
): Promise<void> {
    if (await swapRecord(context, observed, copy))
        await context.recordEvent("RecordRestored", `Restored the cluster's record from ${source}.`);
}

/** Called by the member that the cluster has recovered from, so that the others may copy its data. */
export async function endRecovery(context: PodContext, record: ClusterRecord): Promise<void> {
    if (await swapRecord(context, record, { ...record, recoveringFrom: undefined })) {
        await context.recordEvent("Recovered", `${context.pod} serves again. The other members now copy its data.`);
    }
}

export async function readClaims(context: PodContext, members: string[]): Promise<Map<string, PersistentVolumeClaim>> {
    const claims = await Promise.all(
        members.map((member) => context.api.find("persistentvolumeclaims", claimName(member))),
    );
    return new Map(members.flatMap((member, index) => (claims[index] ? [[member, claims[index]]] : [])));
}

export async function readVolumeInfos(
    context: PodContext,
    members: string[],
): Promise<Record<string, VolumeInfo | undefined>> {
    const claims = await readClaims(context, members);
    return Object.fromEntries([...claims].map(([member, claim]) => [member, volumeInfoOf(claim)]));
}

export async function writeOwnVolumeInfo(context: PodContext, info: VolumeInfo): Promise<void> {
    await context.api.patch("persistentvolumeclaims", claimName(context.pod), {
        metadata: { annotations: { [annotations.volume]: encodeVolumeInfo(info) } },
    });
}
