import { claimName, containerNames } from "../../contract/names";
import { mebibytesOf } from "../../contract/quantity";
import type { ClusterSpec } from "../../contract/spec";
import { peerCalls, type Peers } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import type { Destination } from "../../core/ports/network";
import type { Report } from "../../core/report";
import { deletePartialData, listUnusedData } from "../../core/unused-data";
import type { Volume } from "../../core/volume";
import { capacityOf } from "../../core/volume-expansion";
import { makeRoom } from "../make-room";

export type Leader = Destination & Pick<Report, "history">;

/** Why a member waits. A `fault` will not pass without a person, and so fails an update. */
export interface Wait {
    state: string;
    fault?: string;
}

/** Makes room for a copy of the leader's data. Returns nothing if the member may go on to join. */
export async function makeRoomToJoin(
    { context, volume, peers }: { context: PodContext; volume: Volume; peers: Peers },
    spec: ClusterSpec,
    leader: Leader | undefined,
): Promise<Wait | undefined> {
    await deletePartialData(volume);
    const { setAside, snapshots } = listUnusedData(volume);
    // A leader of an earlier release tells neither its history nor its size.
    if (!leader?.history || setAside.length + snapshots.length === 0) return undefined;
    const copyBytes = await peers.call(leader, peerCalls.copyBytes, undefined);
    // The claim is read before the free space, so that a volume which has just grown is not called too small.
    const claim = await context.api.get("persistentvolumeclaims", claimName(context.pod));
    const inTheWay = await makeRoom(context, volume, spec, { history: leader.history, copyBytes });
    if (inTheWay.length === 0) return undefined;
    if (capacityOf(claim) < spec.storage.bytes)
        return { state: `waiting for its volume to grow to ${spec.storage.size}, or for ${inTheWay.join(", ")} to go` };

    const free = mebibytesOf(volume.disk.usage(volume.root).freeBytes);
    const shell = `kubectl exec -n ${context.namespace} ${context.pod} -c ${containerNames.prepare}`;
    const lines = [
        `it needs ${mebibytesOf(copyBytes)} to copy the data and has ${free} free, since ${inTheWay.join(", ")} may hold the only copy of a write.`,
        `Raise storage.size, or save what you need and run: ${shell} -- rm -r ${inTheWay.join(" ")}`,
    ];
    return { state: lines.join(" "), fault: lines.join("\n") };
}
