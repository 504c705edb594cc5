import assert from "node:assert/strict";
import { containsAll, countOf } from "../../agent/engines/mysql/gtids";

const [a, b] = ["3e11fa47-71ca-11e1-9e33-c80aa9429562", "2174b383-5441-11e8-b90a-c80aa9429562"];

describe("a set of GTIDs", () => {
    it("contains its parts and the empty set", () => {
        for (const part of ["", `${a}:5`, `${a}:1-9`, `${a}:2-3:7,${b}:1`])
            assert.ok(containsAll(`${a}:1-9,${b}:1`, part), part);
    });

    it("lacks what lies before it, beyond it, in a gap or under another source", () => {
        for (const other of [`${a}:1`, `${a}:10`, `${a}:4-6`, `${b}:2`])
            assert.ok(!containsAll(`${a}:2-4:6-9`, other), other);
    });

    it("joins what was executed with what was received, where they touch or overlap", () => {
        assert.ok(containsAll(`${a}:6-9,${a}:1-5`, `${a}:1-9`));
        assert.equal(countOf(`${a}:1-10,${a}:3-4,${a}:8-12`), 12);
    });

    it("is read as mysqld prints it, with line breaks and in either case", () => {
        assert.ok(containsAll(`${a.toUpperCase()}:1-3,\n${b}:1`, `${b}:1,${a}:2`));
    });

    it("keeps tagged transactions apart from untagged ones", () => {
        const tagged = `${a}:1-3:admin:1-5`;
        assert.deepEqual(
            [countOf(tagged), containsAll(tagged, `${a}:admin:5`), containsAll(tagged, `${a}:5`)],
            [8, true, false],
        );
    });

    it("is counted over all sources, and with the large gaps that a group leaves", () => {
        assert.deepEqual(["", `${a}:7`, `${a}:1-10:1000001-1000005,${b}:1-2`].map(countOf), [0, 1, 17]);
    });
});
