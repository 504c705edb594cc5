import { readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { state } from "../paths";
import { lastLines } from "../support/run";
import { waitFor } from "../support/wait";
import { NODE_LOG, requireNode, runningNode } from "./process";

/** What the node can be asked to do. Each is answered once it is done. */
export type Order = "become-ready" | "stop-api-server" | "start-api-server";

function send(order: Order): Promise<{ ok: boolean; message: string }> {
    return new Promise((resolve, reject) => {
        request({ socketPath: state.controlSocket, method: "POST", path: `/${order}`, agent: false }, (response) => {
            text(response).then((message) => resolve({ ok: response.statusCode === 200, message }), reject);
        })
            .on("error", reject)
            .end();
    });
}

export async function orderNode(order: Order): Promise<void> {
    requireNode();
    let failure: string | undefined;
    // A node that has just been started does not listen yet.
    await waitFor("the node to answer", 30, async () => {
        if (runningNode() === undefined) {
            failure = `The node stopped:\n${lastLines(readFileSync(NODE_LOG, "utf8"), 20)}`;
        } else {
            const { ok, message } = await send(order);
            failure = ok ? undefined : message;
        }
        return true;
    });
    if (failure !== undefined) {
        throw new Error(`${failure}\nThe node's logs are in ${state.logs}. To start afresh, run \`down\` and \`up\`.`);
    }
}
