import assert from "node:assert/strict";
import { judge } from "../chaos/history";

describe("the judgement of a chaos run", () => {
    const client = (cluster: string, ...writes: [number: number, position: string][]) => ({
        acknowledged: writes.map(([number]) => number),
        receipts: writes.map(([, position]): [string, string] => [cluster, position]),
    });
    const all = ["1", "2", "3"];

    it("passes when every member has every acknowledged write, and perhaps more", () => {
        const verdict = judge([client("c", [1, "7"]), client("c", [2, "8"])], { a: all, b: all });
        assert.deepEqual(verdict, { acknowledged: 2, lost: 0, problems: [] });
    });

    it("counts a write as lost if any member lacks it, and counts it once", () => {
        const { lost, problems } = judge([client("c", [1, "7"], [2, "8"])], { a: all, b: ["1"], c: ["1"] });
        assert.equal(lost, 1);
        assert.deepEqual(
            problems,
            ["b", "c"].map((member) => `${member} lacks 1 acknowledged writes, the first being 2`),
        );
    });

    it("finds a second primary and a second cluster, even if their writes were merged", () => {
        assert.deepEqual(judge([client("c", [1, "7"]), client("c", [2, "7"])], { a: all }).problems, [
            "1 places in the history were given to two writes",
        ]);
        assert.deepEqual(judge([client("c", [1, "7"]), client("d", [2, "8"])], { a: all }).problems, [
            "several clusters committed: c, d",
        ]);
    });

    it("does not pass a run in which nothing was written", () => {
        assert.deepEqual(judge([client("c")], { a: [] }).problems, ["no write was acknowledged"]);
    });
});
