import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../agent/core/errors";
import { type Cluster, reread } from "../cluster";
import { tell } from "../output";
import { assess } from "../status/assess";
import { observe } from "../status/observe";
import { render } from "../status/render";
import type { Health, Status } from "../status/types";

/** 1 is for a command that failed, and so knows nothing. */
const exitCodes: Record<Health, number> = { healthy: 0, degraded: 2, down: 3, hibernating: 4 };
const watchMs = 2000;

/** What makes a further screen worth a place in a pipe. Lag and disk use change all the time. */
const essenceOf = ({ health, members, problems, update }: Status): string =>
    JSON.stringify([health, members.map(({ role, state }) => [role, state]), problems.length, update]);

async function watch(first: Cluster, json: boolean): Promise<never> {
    const redraws = process.stdout.isTTY && !json;
    let shown = "";
    for (;;) {
        try {
            const seen = await observe(await reread(first));
            const status = assess(seen);
            if (redraws) console.clear();
            if (redraws || essenceOf(status) !== shown)
                console.log(json ? JSON.stringify(status) : `${render(status, seen.now)}\n`);
            shown = essenceOf(status);
        } catch (error) {
            if (shown !== messageOf(error))
                tell(`${new Date().toISOString()} The status is unknown: ${messageOf(error)}`);
            shown = messageOf(error);
        }
        await sleep(watchMs);
    }
}

export async function showStatus(cluster: Cluster, flags: { json?: boolean; watch?: boolean }): Promise<number> {
    if (flags.watch) return watch(cluster, flags.json === true);
    const seen = await observe(cluster);
    const status = assess(seen);
    console.log(flags.json ? JSON.stringify(status, undefined, 2) : render(status, seen.now));
    return exitCodes[status.health];
}
