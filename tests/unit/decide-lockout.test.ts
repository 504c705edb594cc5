import assert from "node:assert/strict";
import { decideIn, outdated, type Situation } from "./support/rollout";

describe("an update, while the sidecars are locked out of their servers,", () => {
    const report = { lockedOut: "the cause and the fix", memberList: undefined };
    const failure = { do: "fail", why: "m-0: the cause and the fix" };
    const restarting = { ...outdated, report };

    it("fails with the cause", () => assert.deepEqual(decideIn({ all: { report } }), failure));

    it("restarts the members first, which may be the cure", () =>
        assert.equal(decideIn({ all: restarting }).do, "restart"));

    const unfinishable: Record<string, Situation> = {
        "a scale-up": { size: 1, spec: { replicas: 3 } },
        "a scale-down": { size: 2, spec: { replicas: 1 } },
        "the end of a scale-down": { scale: 4 },
        "an upgrade": { record: { version: "3.6" }, spec: { version: "3.7" } },
    };
    for (const [change, situation] of Object.entries(unfinishable))
        it(`fails before ${change}`, () => assert.deepEqual(decideIn({ ...situation, all: restarting }), failure));

    it("waits for the leader to read the spec, and lets no pod go meanwhile", () =>
        assert.equal(decideIn({ scale: 4, all: { report: { ...report, revision: "former" } } }).do, "wait"));

    it("goes on if the leader is let in, since it can provision the others' login", () =>
        assert.deepEqual(decideIn({ provisioned: false, members: { 1: { report } } }), {
            do: "provision",
            through: "m-0",
        }));
});
