// Faults that nobody lifts.
import assert from "node:assert/strict";
import type { Writer } from "../../../sandbox/load/writer";
import { type Checked, underLoad } from "./load";

/** The design's bound on the time without a write, while a majority is sound. */
export const mostGapMs = 30_000;

/** Runs `work`, which must see writes advance before it lifts any fault, and checks the longest wait for a write. */
export async function resumesInTime(cluster: Checked, work: (writer: Writer) => Promise<unknown>, lost?: string) {
    const { longestGapMs, errors } = await underLoad(cluster, work, lost);
    assert.ok(longestGapMs < mostGapMs, `no write for ${longestGapMs} ms:\n${errors.slice(-5).join("\n")}`);
}
