import { setTimeout as sleep } from "node:timers/promises";
import { log, messageOf, onChange } from "./log";

export { sleep };

/** Tells for how many seconds each named condition has held, across the observations of a loop. */
export class Stopwatch {
    private readonly starts = new Map<string, number>();

    seconds(condition: string, holds: boolean): number {
        if (!holds) {
            this.starts.delete(condition);
            return 0;
        }
        const start = this.starts.get(condition) ?? performance.now();
        this.starts.set(condition, start);
        return (performance.now() - start) / 1000;
    }
}

export interface Loop {
    /** Skips the pause that is under way, or the one after the turn that is. */
    hurry(): void;
}

/** Runs `work` for as long as the process lives. It returns the pause before its next turn, in milliseconds. */
export function repeat(purpose: string, work: () => Promise<number>): Loop {
    const complain = onChange((message) => log(`cannot ${purpose}: ${message}`));
    let pausing: NodeJS.Timeout | undefined;
    let hurried = false;
    const turn = async (): Promise<void> => {
        clearTimeout(pausing);
        pausing = undefined;
        let pause = 1000;
        try {
            pause = await work();
            complain(undefined);
        } catch (error) {
            complain(messageOf(error));
        }
        pausing = setTimeout(() => void turn(), hurried ? 0 : pause);
        hurried = false;
    };
    void turn();
    return {
        hurry() {
            if (pausing) void turn();
            else hurried = true;
        },
    };
}

/** Whether `holds` became true within the time. */
export async function becomes(holds: () => boolean | Promise<boolean>, milliseconds: number): Promise<boolean> {
    const deadline = performance.now() + milliseconds;
    while (!(await holds())) {
        if (performance.now() > deadline) return false;
        await sleep(50);
    }
    return true;
}
