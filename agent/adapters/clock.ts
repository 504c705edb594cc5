import { setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../core/ports/clock";

export const systemClock: Clock = {
    uptimeMs: () => performance.now(),
    now: () => new Date(),
    sleep: (milliseconds) => sleep(milliseconds),
    setTimer(milliseconds, callback) {
        const timer = setTimeout(callback, milliseconds);
        return () => clearTimeout(timer);
    },
};
