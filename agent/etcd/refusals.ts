import { messageOf } from "../log";

/** etcd itself waits 5 s after a peer has connected. */
const patienceMs = 15_000;

/**
 * A dial to a restarted peer's old address can fail after the new connection is up. etcd then takes that peer for
 * unreachable for good, and refuses each change of membership that is asked of this member. Another member accepts it.
 */
export class Refusals {
    private run: { first: number; last: number } | undefined;

    /** Whether the refusals have lasted too long for any passing cause. It says so once, and then counts afresh. */
    persist(error: unknown, now = performance.now()): boolean {
        if (!messageOf(error).includes("unhealthy cluster")) return false;
        const first = this.run && now - this.run.last < patienceMs ? this.run.first : now;
        this.run = now - first < patienceMs ? { first, last: now } : undefined;
        return this.run === undefined;
    }
}
