// The first member's side of a restore: it takes finished data from the update's Job.
import { rmSync } from "node:fs";
import type { Server } from "node:https";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { installed } from "../certificates/credentials";
import { servePeers } from "../cluster/peers";
import type { Volume } from "./volume";

export function awaitDelivery(member: string, volume: Volume): Server {
    let busy = false;
    const server = servePeers(
        member,
        installed("agent"),
        {},
        {
            async deliver({ restore }, content) {
                if (busy || volume.marker()?.record) throw new Error("it takes no data now");
                busy = true;
                try {
                    const { folderSink, syncTree } = await import("../archive/folders.js");
                    volume.update({ delivered: undefined });
                    rmSync(volume.incoming, { recursive: true, force: true });
                    await pipeline(content, folderSink(volume.incoming));
                    syncTree(volume.incoming);
                    volume.update({ delivered: restore });
                } finally {
                    busy = false;
                }
                return [];
            },
        },
    );
    server.requestTimeout = 0;
    // A sender whose node is lost would otherwise keep every later one out.
    return server.on("connection", (socket: Socket) => socket.setKeepAlive(true, 30_000));
}
