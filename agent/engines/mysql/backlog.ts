// How far a member's applier is behind. It compares GTID sets, so it needs no other node's clock.
import { containsAll } from "./gtids";
import type { Transactions } from "./server";

const mostReadings = 256;

export class Backlog {
    /** For how long the oldest transaction that is received and not applied has waited. */
    seconds = 0;
    /** When the member was last seen to have committed something. */
    advancedAtMs = -Infinity;
    private executed: string | undefined;
    private waiting: { received: string; atMs: number }[] = [];

    /** `reading` is absent while the member does not serve. */
    record(reading: Transactions | undefined, atMs: number): void {
        const { executed = "", received = "" } = reading ?? {};
        if (reading && this.executed !== undefined && executed !== this.executed) this.advancedAtMs = atMs;
        this.executed = reading?.executed;
        const readings = reading ? [...this.waiting, { received, atMs }] : [];
        const oldest = readings.findIndex((each) => !containsAll(executed, each.received));
        const waiting = oldest < 0 ? [] : readings.slice(oldest);
        this.waiting = waiting.length > mostReadings ? waiting.filter((_, index) => index % 2 === 0) : waiting;
        this.seconds = Math.floor((atMs - (waiting[0]?.atMs ?? atMs)) / 1000);
    }
}

/** Writes stop for as long as a new primary applies its backlog, so a planned switchover waits for one this close. */
export const mostBacklogSeconds = 5;

/** The group elects the member with the highest group_replication_member_weight, which by default is 50. */
export function electionWeight(backlogSeconds: number, canWrite: boolean): number {
    return canWrite ? Math.max(1, 50 - Math.round(4 * Math.log2(1 + backlogSeconds))) : 0;
}
