import type { Clock } from "../ports/clock";

/** What a process still waits for between the kubelet's SIGTERM and its exit. */
export class Termination {
    begun = false;
    /** Each piece of work, with how long after SIGTERM it may hold up the exit. */
    private readonly underWay = new Map<Promise<unknown>, number>();

    constructor(private readonly clock: Clock) {}

    uninterrupted<T>(work: Promise<T>, limitMs = 1000): Promise<T> {
        const ended: Promise<unknown> = work.catch(() => undefined).then(() => this.underWay.delete(ended));
        this.underWay.set(ended, limitMs);
        return work;
    }

    /** Resolves when the process may exit. */
    async begin(): Promise<void> {
        const { clock } = this;
        const begunAt = clock.uptimeMs();
        this.begun = true;
        // A Map's iterator also visits the work that is added meanwhile.
        for (const [ended, limitMs] of this.underWay)
            await Promise.race([ended, clock.sleep(Math.max(0, begunAt + limitMs - clock.uptimeMs()))]);
    }
}
