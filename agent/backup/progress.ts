// How far a backup or a restore has come.
import { mebibytesOf } from "../contract/quantity";
import type { Clock } from "../core/ports/clock";
import type { Bytes } from "../core/ports/disk";

/** Told the size of each piece that passes. */
export type Counter = (bytes: number) => void;

export function counting(count: Counter): (pieces: Bytes) => AsyncGenerator<Buffer> {
    return async function* (pieces) {
        for await (const piece of pieces) {
            count(piece.length);
            yield piece;
        }
    };
}

const [leastPauseMs, mostPauseMs] = [5000, 60_000];

export class Progress {
    /** The uptime at which the work last moved on. */
    advancedAt = -Infinity;
    private begunAt = 0;
    private shownAt = 0;

    constructor(
        private readonly clock: Clock,
        private readonly show: (line: string) => void,
    ) {}

    begin(activity: string): void {
        this.advancedAt = this.begunAt = this.shownAt = this.clock.uptimeMs();
        this.show(activity);
    }

    /** The work has moved on. Long work is shown less often, since Pulumi prints every line. */
    advance(describe?: (seconds: number) => string): void {
        const now = (this.advancedAt = this.clock.uptimeMs());
        const pauseMs = Math.min(mostPauseMs, Math.max(leastPauseMs, (now - this.begunAt) / 10));
        if (!describe || now - this.shownAt < pauseMs) return;
        this.shownAt = now;
        this.show(describe((now - this.begunAt) / 1000));
    }

    /** Begins an activity that is shown with its bytes done and its rate. */
    transfer(activity: string, totalBytes?: number): Counter {
        this.begin(activity);
        const total = totalBytes ? ` of ${mebibytesOf(totalBytes)}` : "";
        let done = 0;
        return (bytes) => {
            done += bytes;
            this.advance(
                (seconds) =>
                    `${activity}: ${mebibytesOf(done)}${total}, ${(done / 2 ** 20 / seconds).toFixed(1)} MiB/s`,
            );
        };
    }
}

/** Counts only what goes beyond every earlier try, so that a copy which fails again and again runs out of time. */
export class Peak {
    private bytes = 0;
    private count: Counter | undefined;

    /** `begin` is called for the first bytes. */
    reach(bytes: number, begin: () => Counter): void {
        if (bytes <= this.bytes) return;
        (this.count ??= begin())(bytes - this.bytes);
        this.bytes = bytes;
    }
}
