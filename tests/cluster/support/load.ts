import assert from "node:assert/strict";
import type { Tally } from "../../../sandbox/load/loop";
import type { Writer } from "../../../sandbox/load/writer";

export interface Checked {
    startWriter(): Promise<Writer>;
    /** Fails unless every member holds each of the writes. */
    verify(acknowledged: number[]): Promise<void>;
    acknowledged: number[];
}

/** Runs `work` under a writer, then checks that nothing acknowledged, now or in an earlier step, is missing. */
export async function underLoad(cluster: Checked, work: (writer: Writer) => Promise<unknown>): Promise<Tally> {
    const writer = await cluster.startWriter();
    let tally: Tally;
    try {
        await work(writer);
        await writer.advances();
    } finally {
        tally = await writer.stop();
    }
    const { acknowledged, failedOnce, failedTwice, longestGapMs } = tally;
    console.log(
        `      ${acknowledged.length} writes, ${failedOnce} retried, ${failedTwice} failed, longest gap ${Math.round(longestGapMs)} ms`,
    );
    cluster.acknowledged = cluster.acknowledged.concat(acknowledged);
    await cluster.verify(cluster.acknowledged);
    return tally;
}

export function assertHolds(member: string, stored: string[], acknowledged: number[]) {
    const present = new Set(stored.map(Number));
    assert.ok(acknowledged.length > 0, "there are no writes to check");
    assert.deepEqual(
        acknowledged.filter((number) => !present.has(number)),
        [],
        `acknowledged writes are missing on ${member}`,
    );
}
