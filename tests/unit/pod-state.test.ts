import assert from "node:assert/strict";
import type { PodContext } from "../../agent/core/pod-context";
import { PodState } from "../../agent/runtime/pod-state";

describe("what a member shows on its pod", () => {
    it("is put right after a patch that timed out arrives late, and is then left alone", async () => {
        let [now, cutOff, patches, onPod] = [0, true, 0, ""];
        let delayed: () => void;
        const patch = async (_kind: string, _name: string, { metadata }) => {
            const arrive = () => (onPod = metadata.annotations["quorate/state"]);
            patches++;
            if (!cutOff) return arrive();
            delayed = arrive;
            throw new Error("timed out");
        };
        const context = { api: { patch }, clock: { uptimeMs: () => now }, log() {} };
        const state = new PodState(context as unknown as PodContext);
        const followFor = async (seconds: number) => {
            for (const end = now + seconds * 1000; now < end; now += 1000) await state.show("following", "follower");
        };

        await state.show("waiting for a majority", "none");
        cutOff = false;
        await followFor(60);
        delayed();
        await followFor(10);
        assert.equal(onPod, "following");

        await followFor(600);
        const before = patches;
        await followFor(600);
        assert.equal(patches, before);
    });
});
