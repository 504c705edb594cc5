import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

function terminatedDuring(workMs: number) {
    const program = `
        const { terminate, termination } = require(${JSON.stringify(require.resolve("../../agent/adapters/process"))});
        const work = new Promise((done) => setTimeout(done, ${workMs})).then(() => console.log("done"));
        termination.uninterrupted(work).then(() => setTimeout(() => console.log("went on")));
        terminate(143);
    `;
    const options = { encoding: "utf8", timeout: 25_000 } as const;
    const { status, stdout } = spawnSync(process.execPath, ["-r", "ts-node/register", "-e", program], options);
    return { status, stdout };
}

describe("an agent that is told to stop", () => {
    it("finishes the step that is under way, and starts no other", () => {
        assert.deepEqual(terminatedDuring(100), { status: 143, stdout: "done\n" });
    });

    it("does not wait for a long one", () => {
        assert.deepEqual(terminatedDuring(3_600_000), { status: 143, stdout: "" });
    });
});
