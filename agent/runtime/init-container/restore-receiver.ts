import { deliverRestore } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import type { PeerServer } from "../../core/ports/network";
import type { Volume } from "../../core/volume";
import { installed } from "../../tls/credentials";

/** The first member's side of a restore: it takes the finished data from the update's Job. */
export function receiveRestore({ network, disk, pod }: PodContext, volume: Volume): PeerServer {
    let busy = false;
    const route = deliverRestore.route(async ({ restore }, content) => {
        if (busy || volume.marker()?.record)
            throw new Error("this member is already receiving a restore, or already belongs to a cluster");
        busy = true;
        try {
            volume.update({ delivered: undefined });
            disk.remove(volume.incoming);
            await disk.unpack(volume.incoming, content);
            volume.update({ delivered: restore });
        } finally {
            busy = false;
        }
        return [];
    });
    return network.servePeers(pod, installed(disk, "agent"), [route], { longUploads: true });
}
