import type { Clock } from "../../core/ports/clock";
import { Stopwatch } from "../../core/timing";
import type { MysqlObservation } from "./decide";

/** What a member remembers of its attempts to join the group, which mysqld does not tell. */
export class JoinAttempts {
    underWay = false;
    private failedJoinSeconds: number | undefined;
    private readonly stopwatch: Stopwatch;

    constructor(private readonly clock: Clock) {
        this.stopwatch = new Stopwatch(clock);
    }

    async attempt(join: () => Promise<void>): Promise<void> {
        const began = this.clock.uptimeMs();
        this.stopwatch.seconds("queued", false);
        this.underWay = true;
        try {
            await join();
        } catch (error) {
            this.failedJoinSeconds = (this.clock.uptimeMs() - began) / 1000;
            throw error;
        } finally {
            this.underWay = false;
        }
    }

    observe(inGroup: boolean, joinable: boolean): Pick<MysqlObservation, "failedJoinSeconds" | "queuedSeconds"> {
        if (inGroup) this.failedJoinSeconds = undefined;
        return { failedJoinSeconds: this.failedJoinSeconds, queuedSeconds: this.stopwatch.seconds("queued", joinable) };
    }
}
