import type { Clock } from "../../core/ports/clock";
import { Stopwatch } from "../../core/timing";
import type { MysqlObservation } from "./decide";

/** What a member remembers of its attempts to join the group, which mysqld does not tell. */
export class JoinAttempts {
    /** The seeds of the attempt that is under way. */
    seeds: string[] | undefined;
    /** Whether a clone that this process began is running. */
    cloning = false;
    private cloneFailed = false;
    private failedJoinSeconds: number | undefined;
    private readonly stopwatch: Stopwatch;

    constructor(private readonly clock: Clock) {
        this.stopwatch = new Stopwatch(clock);
    }

    async attempt(seeds: string[], join: () => Promise<void>): Promise<void> {
        const began = this.clock.uptimeMs();
        this.stopwatch.seconds("queued", false);
        this.seeds = seeds;
        this.cloneFailed = false;
        try {
            await join();
        } catch (error) {
            this.failedJoinSeconds = (this.clock.uptimeMs() - began) / 1000;
            throw error;
        } finally {
            this.seeds = undefined;
        }
    }

    async attemptClone(clone: () => Promise<void>): Promise<void> {
        this.cloning = true;
        try {
            await clone();
            // mysqld goes on answering for a moment before it stops, and would still seem to lack the data.
            await this.clock.sleep(2000);
        } catch (error) {
            this.cloneFailed = true;
            throw error;
        } finally {
            this.cloning = false;
        }
    }

    observe(
        inGroup: boolean,
        joinable: boolean,
    ): Pick<MysqlObservation, "failedJoinSeconds" | "queuedSeconds" | "cloneFailed"> {
        if (inGroup) this.failedJoinSeconds = undefined;
        const { failedJoinSeconds, cloneFailed } = this;
        return { failedJoinSeconds, cloneFailed, queuedSeconds: this.stopwatch.seconds("queued", joinable) };
    }
}
