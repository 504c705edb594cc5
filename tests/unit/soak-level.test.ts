import assert from "node:assert/strict";
import { isMet, ratioOf } from "../../bench/figures";
import { levelOf } from "../../bench/level";

describe("the judgement of a soak", () => {
    const series = (at: (minute: number) => number) => Array.from({ length: 30 }, (_, minute) => at(minute));
    const judged = (...readings: number[][]) => levelOf("disk", "MB", readings);
    const flat = series(() => 100);

    it("passes what fills early, or rises and is cut back", () => {
        const [fills, sawtooth] = [series((minute) => Math.min(minute, 9)), series((minute) => 1 + (minute % 5))];
        assert.equal(isMet(judged(flat, fills, sawtooth)), true);
    });

    it("fails when one member alone keeps growing", () => {
        const figure = judged(
            flat,
            series((minute) => 10 + minute),
            flat,
        );
        assert.deepEqual([isMet(figure), ratioOf(figure)], [false, 34.5 / 24.5]);
    });

    it("does not pass without readings", () => {
        assert.throws(() => judged([1, 1]), /2 readings are too few/);
    });
});
