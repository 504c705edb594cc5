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

/** A server's time of day, to the second, from the `Date` header of its last response. */
export class ServerClock {
    private last: { timeMs: number; uptimeMs: number } | undefined;

    setFrom(dateHeader: string | undefined): void {
        const timeMs = Date.parse(dateHeader ?? "");
        if (!Number.isNaN(timeMs)) this.last = { timeMs, uptimeMs: systemClock.uptimeMs() };
    }

    /** The node's own time, until a response has had the header. */
    now(): Date {
        const { last } = this;
        return last ? new Date(last.timeMs + systemClock.uptimeMs() - last.uptimeMs) : systemClock.now();
    }
}
