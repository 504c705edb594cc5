import { messageOf } from "../../core/errors";

/** Well beyond the 5 s for which etcd rejects changes after any peer has connected. */
const lastingMs = 15_000;

/**
 * A dial to a restarted peer's old address can fail after the new connection is up. etcd then takes that peer for
 * unreachable for good, and rejects each change of membership with "unhealthy cluster". Another leader accepts it.
 */
export class UnhealthyRejections {
    private run: { first: number; last: number } | undefined;

    /** Whether the rejections have lasted too long for any passing cause. It says so once, and then counts afresh. */
    persist(error: unknown, now: number): boolean {
        if (!messageOf(error).includes("unhealthy cluster")) return false;
        const first = this.run && now - this.run.last < lastingMs ? this.run.first : now;
        this.run = now - first < lastingMs ? { first, last: now } : undefined;
        return this.run === undefined;
    }
}
