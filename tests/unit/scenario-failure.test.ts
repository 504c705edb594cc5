import assert from "node:assert/strict";
import { failureIn } from "../cluster/runner/failure";

describe("the summary of a failed scenario", () => {
    const logs = Array.from({ length: 100 }, (_, index) => `line ${index}`);

    it("has the step and its error, without the logs before them or the stack", () => {
        const epilogue = ["  1) a scenario", "       a step:", "     \u001b[31mError: it broke\u001b[39m"];
        const output = [...logs, "  3 passing (1m)", "  1 failing", "", ...epilogue, "      at file.ts:1:1", ""];
        assert.equal(failureIn(output.join("\n")), "  1) a scenario\n       a step:\n     Error: it broke");
    });

    it("has the last lines if mocha never reported", () => {
        assert.equal(failureIn(logs.join("\n")), logs.slice(75).join("\n"));
    });
});
