import { messageOf, onChange } from "./errors";
import type { Ports } from "./ports";
import type { Clock } from "./ports/clock";

/** Tells for how many seconds each named condition has held, across the observations of a loop. */
export class Stopwatch {
    private readonly starts = new Map<string, number>();

    constructor(private readonly clock: Clock) {}

    seconds(condition: string, holds: boolean): number {
        if (!holds) {
            this.starts.delete(condition);
            return 0;
        }
        const now = this.clock.uptimeMs();
        const start = this.starts.get(condition) ?? now;
        this.starts.set(condition, start);
        return (now - start) / 1000;
    }
}

export interface Loop {
    /** Starts the next pass at once, or as soon as the present one has ended. */
    hurry(): void;
}

/** Runs `work` for as long as the process lives. `work` returns the pause before its next pass, in milliseconds. */
export function repeat(
    { clock, log }: Pick<Ports, "clock" | "log">,
    purpose: string,
    work: () => Promise<number>,
): Loop {
    const logFailure = onChange((message) => log(`cannot ${purpose}: ${message}`));
    let cancelPause: (() => void) | undefined;
    let hurried = false;
    const pass = async (): Promise<void> => {
        cancelPause?.();
        cancelPause = undefined;
        let pause = 1000;
        try {
            pause = await work();
            logFailure(undefined);
        } catch (error) {
            logFailure(messageOf(error));
        }
        cancelPause = clock.setTimer(hurried ? 0 : pause, () => void pass());
        hurried = false;
    };
    void pass();
    return {
        hurry() {
            if (cancelPause) void pass();
            else hurried = true;
        },
    };
}

/** Whether `holds` became true within the time. */
export async function waitUntil(
    clock: Clock,
    holds: () => boolean | Promise<boolean>,
    milliseconds: number,
    intervalMs = 50,
): Promise<boolean> {
    const deadline = clock.uptimeMs() + milliseconds;
    while (!(await holds())) {
        if (clock.uptimeMs() > deadline) return false;
        await clock.sleep(intervalMs);
    }
    return true;
}
