import { setTimeout as sleep } from "node:timers/promises";

const POLL_MILLISECONDS = 100;

export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

/** Polls until `check` returns true. An exception counts as "not yet", and the last one explains a timeout. */
export async function waitFor(what: string, seconds: number, check: () => boolean | Promise<boolean>): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    for (;;) {
        const started = performance.now();
        let reason = "";
        try {
            if (await check()) {
                return;
            }
        } catch (error) {
            reason = `: ${messageOf(error)}`;
        }
        if (performance.now() > deadline) {
            throw new Error(`Timed out after ${seconds} s waiting for ${what}${reason}`);
        }
        // A check that starts a program must leave most of the processor to what it waits for.
        await sleep(Math.min(1000, POLL_MILLISECONDS + 2 * (performance.now() - started)));
    }
}
