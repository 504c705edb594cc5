import { Stopwatch } from "../timing";
import type { MysqlObservation } from "./decide";

/** What a member remembers of its attempts to join the group, which mysqld does not tell. */
export class JoinAttempts {
    underWay = false;
    private failedJoinSeconds: number | undefined;
    private readonly stopwatch = new Stopwatch();

    async attempt(join: () => Promise<void>): Promise<void> {
        const began = performance.now();
        this.stopwatch.seconds("queued", false);
        this.underWay = true;
        try {
            await join();
        } catch (error) {
            this.failedJoinSeconds = (performance.now() - began) / 1000;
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
