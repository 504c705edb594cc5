import assert from "node:assert/strict";
import { quantityOf } from "../../agent/contract/quantity";
import { isOlder, minorOf } from "../../agent/core/versions";

describe("versions", () => {
    it("are cut to their minor version as servers report them", () => {
        assert.deepEqual(["3.7.5", "8.4.10-log", "9.10"].map(minorOf), ["3.7", "8.4", "9.10"]);
    });

    it("are ordered by number and not by spelling", () => {
        for (const [older, newer] of [
            ["3.6.9", "3.6.11"],
            ["9.7", "9.10"],
            ["8.4.10-log", "9.0.0"],
        ] as const) {
            assert.deepEqual([isOlder(older, newer), isOlder(newer, older)], [true, false], older);
        }
    });

    it("are not older than themselves, or than their own patch releases", () => {
        assert.deepEqual(
            [isOlder("3.7", "3.7"), isOlder("3.7", "3.7.5"), isOlder("3.7.5", "3.7")],
            [false, false, false],
        );
    });
});

describe("quantities", () => {
    it("are read as Kubernetes writes them", () => {
        assert.deepEqual(["500m", "2", ".5", "1.5Gi", "1G", "12e3"].map(quantityOf), [
            0.5,
            2,
            0.5,
            1.5 * 2 ** 30,
            1e9,
            12_000,
        ]);
    });

    it("are not guessed at", () => {
        for (const text of ["", "Gi", "1GB", "1gi", "-1", "1 Gi"]) assert.equal(quantityOf(text), undefined, text);
    });
});
