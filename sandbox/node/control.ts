import { readFileSync } from "node:fs";
import { state } from "../paths";
import { lastLines } from "../support/run";
import { waitFor } from "../support/wait";
import { onControlPlane } from "./folders";
import { type Order, ORDERS_SOCKET, sendOrder } from "./orders";
import { requireSandbox, runningSandbox, SANDBOX_LOG } from "./process";

export async function orderSandbox(order: Order, worker?: string): Promise<void> {
    requireSandbox();
    let failure: string | undefined;
    // A sandbox that has just been started does not listen yet.
    await waitFor("the sandbox to answer", 30, async () => {
        failure =
            runningSandbox() === undefined
                ? `The sandbox stopped:\n${lastLines(readFileSync(SANDBOX_LOG, "utf8"), 20)}`
                : await sendOrder(onControlPlane(`/run/${ORDERS_SOCKET}`), order, worker);
        return true;
    });
    if (failure !== undefined) {
        throw new Error(`${failure}\nThe nodes' logs are in ${state.logs}. To start afresh, run \`down\` and \`up\`.`);
    }
}
