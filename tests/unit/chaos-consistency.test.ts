import assert from "node:assert/strict";
import type { Append } from "../../sandbox/load/history/appends";
import type { RegisterOperation } from "../../sandbox/load/history/registers";
import { judgeAppends, type Row } from "../chaos/appends";
import { problemsIn } from "../chaos/linearizability";

describe("the judgement of MySQL's appends", () => {
    const answered = (input: number, output: number, call: number, end: number): Append => ({
        client: 0,
        input,
        call,
        return: end,
        output,
    });
    const unanswered = (input: number, call: number): Append => ({ client: 0, input, call, error: "timed out" });
    const list = (...values: number[]) => values.map((value, index): Row => [index + 1, value]);
    // 11 and 12 overlap, and 13 follows both.
    const history = [unanswered(10, 0), answered(11, 2, 1, 4), answered(12, 1, 2, 3), answered(13, 3, 5, 6)];

    it("lets overlapping writes take any order, and an unanswered one commit late or never", () => {
        assert.deepEqual(judgeAppends(history, { a: list(12, 11, 13), b: list(12, 11, 13, 10) }), []);
    });

    it("finds an acknowledged write that one member lacks", () => {
        assert.deepEqual(judgeAppends(history, { a: list(12, 11, 13), b: list(12, 11) }), [
            "b has lost writes (1): 13, acknowledged at position 3",
        ]);
    });

    it("finds a doubled write, whether or not it was acknowledged", () => {
        assert.deepEqual(judgeAppends(history, { a: list(12, 11, 13, 10, 10, 13) }), [
            "a has doubled writes (2): 13, at positions 3 and 6",
        ]);
    });

    it("finds an order that contradicts the clients' clock, even if the server announced it", () => {
        const told = [answered(1, 3, 1, 2), answered(2, 1, 3, 4), unanswered(3, 0)];
        assert.deepEqual(judgeAppends(told, { a: list(2, 3, 1) }), [
            "a has reordered writes (1): 1 is after 2, but was acknowledged before that was sent",
        ]);
    });

    it("finds overlapping writes that have changed places since they were acknowledged", () => {
        assert.deepEqual(judgeAppends(history, { a: list(11, 12, 13) }), [
            "a has moved writes (2): 11, acknowledged at position 2 but at 1",
        ]);
    });

    it("finds members that differ only in unanswered writes", () => {
        const stored = { a: list(12, 11, 13), b: list(12, 11, 13, 10), c: list(12, 11, 13, 14) };
        assert.deepEqual(judgeAppends([...history, unanswered(14, 7)], stored), ["c differs from b at position 4"]);
    });

    it("finds a gap, and a write that no client sent", () => {
        assert.deepEqual(judgeAppends(history, { a: [...list(12, 11, 13), [5, 99]] }), [
            "a has writes that no client sent (1): 99",
            "a has gaps (1): before position 5",
        ]);
    });

    it("does not pass without a member or an acknowledgement", () => {
        assert.deepEqual(judgeAppends(history, {}), ["no member's list was read"]);
        assert.deepEqual(judgeAppends([unanswered(1, 0)], { a: [] }), ["no append was acknowledged"]);
    });
});

describe("the judgement of Porcupine's verdict", () => {
    const operation = (kind: string, seen: string, wrote: boolean) =>
        ({ input: { kind }, output: { seen, wrote } }) as RegisterOperation;
    const history = [operation("put", "", true), operation("swap", "1", true), operation("get", "2", false)];
    const clean = { violations: [], undecided: 0 };

    it("passes only a search that ended and found nothing", () => {
        assert.deepEqual(problemsIn(history, clean), []);
        assert.deepEqual(problemsIn(history, { violations: ["this", "that"], undecided: 3 }), [
            "2 parts of the history are not linearizable, such as this",
            "the linearizability check ran out of time on 3 parts of the history",
        ]);
    });

    it("does not pass a history in which no write worked and no read found anything", () => {
        const idle = [{ ...history[0], output: undefined }, operation("swap", "", false), operation("get", "", false)];
        assert.deepEqual(
            problemsIn(idle, clean),
            ["get", "put", "swap"].map((kind) => `no ${kind} succeeded, so the history proves too little`),
        );
    });
});
