import assert from "node:assert/strict";
import type { MemberObservation } from "../../agent/core/decide/rollout-steps";
import { assertSays } from "./support/cluster";
import { decideIn, type MemberChange, outdated, type Situation, unready } from "./support/rollout";

const gi = (count: number) => ({ size: `${count}Gi`, bytes: count * 2 ** 30 });
const claim = (asked: number, has: number, more: Partial<MemberObservation["claim"]> = {}): MemberChange => ({
    claim: { bound: true, bytes: gi(asked).bytes, capacity: gi(has).bytes, ...more },
});

describe("an update from volumes of 1Gi to 2Gi", () => {
    const decide = (change: Situation = {}) =>
        decideIn({ spec: { storage: gi(2) }, record: { storage: gi(1) }, ...change });

    it("grows one claim after another, even of members that a full disk has stopped", () => {
        assert.deepEqual(decide({ members: { 0: claim(2, 1) } }), { do: "grow-claim", member: "m-1" });
        assert.deepEqual(decide({ all: unready, leader: null }), { do: "grow-claim", member: "m-0" });
    });

    it("leaves a claim alone that is not bound, or is larger already", () => {
        const members = { 0: claim(1, 0, { bound: false }), 1: claim(5, 5) };
        assert.deepEqual(decide({ members }), { do: "grow-claim", member: "m-2" });
    });

    it("restarts no member with a larger quota until every volume has grown", () => {
        const all = { ...outdated, ...claim(2, 2) };
        assertSays(decide({ all, members: { 1: claim(2, 1) } }), "wait", /volume of m-1 to grow to 2Gi/);
        assert.equal(decide({ all }).do, "restart");
    });

    it("restarts a member whose volume grows only at a mount, but not while another is down", () => {
        const waiting = (remountSeconds: number) => ({
            all: claim(2, 2),
            members: { 1: claim(2, 1, { remountSeconds }) },
        });
        assert.equal(decide(waiting(60)).do, "wait");
        const { all, members } = waiting(200);
        const why = "its volume grows only when it is mounted again";
        assert.deepEqual(decide({ all, members }), { do: "restart", member: "m-1", why, alone: false });
        assertSays(decide({ all, members: { ...members, 2: unready } }), "wait", /m-2/);
    });

    it("does not wait for a member to serve that a full volume has stopped", () => {
        const stopped = (more: object, notServingSeconds = 60) => ({
            all: claim(2, 2),
            members: { 1: { ...unready, unreadySeconds: 60, notServingSeconds, ...claim(2, 1, more) } },
        });
        assertSays(decide(stopped({ remountSeconds: 200 })), "replace-pod", /mounted again/);
        assertSays(decide(stopped({ remountSeconds: 200 }, 0)), "wait", /m-1/);
        assertSays(decide(stopped({ growthFailure: "no room" })), "fail", /m-1 cannot grow: no room/);
    });

    it("fails with the driver's reason, and can then be reverted", () => {
        const failed = { all: claim(2, 2), members: { 2: claim(2, 1, { growthFailure: "no room" }) } };
        assertSays(decide(failed), "fail", /storage\.size is 2Gi, but the volume of m-2 cannot grow: no room/);
        assert.deepEqual(decide({ ...failed, spec: { storage: gi(1) } }), { do: "finish" });
    });

    it("records the size last of all, and from then on refuses a smaller one", () => {
        const all = claim(2, 2);
        assert.equal(decide({ all, provisioned: false }).do, "provision");
        assert.deepEqual(decide({ all }), { do: "record", change: { storage: gi(2) } });
        const shrunk = decide({ all, spec: { storage: gi(1) }, record: { storage: gi(2) } });
        assertSays(shrunk, "fail", /is 1Gi, but the volumes have 2Gi and cannot shrink/);
    });

    it("grows nothing when the class changes too", () => {
        const step = decide({ spec: { storage: { ...gi(2), className: "fast" } } });
        assertSays(step, "fail", /"fast", but the claim of m-0 has "standard".*cannot change its class/);
    });
});
