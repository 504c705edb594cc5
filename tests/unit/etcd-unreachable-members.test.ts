import assert from "node:assert/strict";
import { isToBeDeleted } from "../../agent/engines/etcd/unreachable-members";

describe("the ready pod of an etcd member that does not answer", () => {
    const dead = { seconds: 8, connected: false, voters: ["a", "b", "c"], serving: ["a", "b"] };

    it("is deleted once its kubelet has had the time to mark it unready", () =>
        assert.deepEqual([isToBeDeleted(dead), isToBeDeleted({ ...dead, seconds: 7 })], [true, false]));

    it("stays if only its sidecar is silent", () => assert.equal(isToBeDeleted({ ...dead, connected: true }), false));

    it("stays unless the other voters hold a quorum", () =>
        assert.equal(isToBeDeleted({ ...dead, serving: ["a", "learner"] }), false));
});
