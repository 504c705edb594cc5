import assert from "node:assert/strict";
import type { Members } from "../../../sandbox/clients/members";
import type { Tally } from "../../../sandbox/load/loop";
import type { Writer } from "../../../sandbox/load/writer";

export interface Checked {
    startWriter(): Promise<Writer>;
    /** Fails unless every member but the lost one holds each of the writes. */
    verify(acknowledged: number[], lost?: string): Promise<void>;
    acknowledged: number[];
}

/**
 * Runs `work` under a writer, then checks that nothing acknowledged, now or in an earlier step, is missing.
 * `lost` is a member that `work` takes away for good.
 */
export async function underLoad(
    cluster: Checked,
    work: (writer: Writer) => Promise<unknown>,
    lost?: string,
): Promise<Tally> {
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
    await cluster.verify(cluster.acknowledged, lost);
    return tally;
}

/** For a client that tries each write twice. */
export function assertNoneFailed({ failedTwice, errors }: Tally) {
    assert.equal(failedTwice, 0, errors.join("\n"));
}

/** Runs `update` under a writer, and checks that it restarts three members, the leader last. Returns that last Event. */
export async function rollsLeaderLast(cluster: Checked & Members, update: () => Promise<unknown>) {
    const [leader, earlier] = [await cluster.leader(), await cluster.events("Restarting")];
    const tally = await underLoad(cluster, update);
    const restarts = (await cluster.events("Restarting")).slice(earlier.length);
    assert.equal(restarts.length, 3, restarts.join("\n"));
    assert.match(restarts[2], new RegExp(`^Restarting ${leader},`));
    return { tally, last: restarts[2] };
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
