import assert from "node:assert/strict";
import type { Registered } from "./program";

/** Asserts that a resource renders exactly this object. Only annotations that steer Pulumi itself are ignored. */
export function assertGolden({ inputs }: Registered, golden: object): void {
    const { annotations = {}, ...metadata } = inputs.metadata;
    const kept = Object.entries(annotations).filter(([key]) => !key.startsWith("pulumi.com/"));
    const rest = kept.length > 0 ? { annotations: Object.fromEntries(kept) } : {};
    assert.deepEqual({ ...inputs, metadata: { ...metadata, ...rest } }, golden);
}
