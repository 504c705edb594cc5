import type { ClusterSpec } from "../contract/spec";
import { decideSpace, type SpaceObservation } from "../core/decide/space";
import { usableBytes } from "../core/disk-probe";
import type { PodContext } from "../core/pod-context";
import { deleteUnusedData, listUnusedData } from "../core/unused-data";
import type { Volume } from "../core/volume";

export function observeSpace(volume: Volume, spec: ClusterSpec): Omit<SpaceObservation, "history"> {
    const usage = volume.disk.usage(volume.root);
    return { ...listUnusedData(volume), sizeBytes: usableBytes(usage, spec), freeBytes: usage.freeBytes };
}

/** Deletes the unused data that is due, given a serving leader's word. Returns what is still in the way of a copy. */
export async function makeRoom(
    context: PodContext,
    volume: Volume,
    spec: ClusterSpec,
    fromLeader: Pick<SpaceObservation, "history" | "copyBytes">,
): Promise<string[]> {
    for (;;) {
        const step = decideSpace({ ...observeSpace(volume, spec), ...fromLeader });
        if (step.do !== "delete") return step.do === "wait" ? step.inTheWay : [];
        await deleteUnusedData(volume, step.path);
        await context.recordEvent(
            "SpaceFreed",
            `${context.pod} deleted ${step.path}, because ${step.why}. The cluster has every write that it acknowledged.`,
        );
    }
}
