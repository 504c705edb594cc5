import assert from "node:assert/strict";
import { TerminalError } from "../../agent/core/errors";
import { type OperatedEtcd, operatorLacks } from "../../agent/engines/etcd/operator";

describe("what an operator's etcd lacks", () => {
    const running = { phase: "Running", currentVersion: "3.5.6", members: { ready: ["a", "b", "c"] } };
    const lacks = (status: OperatedEtcd["status"], spec: Partial<OperatedEtcd["spec"]> = {}): string | undefined =>
        operatorLacks({ spec: { size: 3, ...spec }, status: status && { ...running, ...status } });

    it("is nothing once all members are ready", () => {
        assert.deepEqual([lacks({}), lacks({}, { version: "3.5.6" })], [undefined, undefined]);
    });

    it("is an operator, while there is no status", () => {
        assert.match(lacks(undefined)!, /Is one running for this namespace\?/);
    });

    it("is the right number of ready members, although the phase is Running", () => {
        assert.equal(lacks({ members: undefined }), "3 ready members, where there are 0");
        assert.equal(lacks({}, { size: 1 }), "1 ready members, where there are 3");
        assert.equal(lacks({ members: { ...running.members, unready: ["d"] } }), "d to be ready");
    });

    it("is the version that was asked for", () => {
        assert.equal(lacks({}, { version: "3.5.9" }), "version 3.5.9, where the members run 3.5.6");
    });

    it("is not waited for once the operator has given up", () => {
        assert.throws(
            () => lacks({ phase: "Failed", reason: "lost quorum" }),
            (error) => error instanceof TerminalError && /marked the cluster Failed: lost quorum/.test(error.message),
        );
    });
});
