import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { equivalentCollation } from "../../agent/engines/mysql/backup/dump/adapt";
import { linesOf } from "../../agent/engines/mysql/backup/dump/lines";
import { Splitter } from "../../agent/engines/mysql/backup/dump/statements";
import type { Bytes } from "../../agent/core/ports/disk";
import { dumpFrom57 } from "../support/dump-from-5.7";
import { failingAfter } from "./support/archive";

function inChunks(bytes: Buffer, size: number): Buffer[] {
    const count = Math.ceil(bytes.length / size);
    return Array.from({ length: count }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
}

/** Each with its line. */
async function statementsIn(content: Bytes | string): Promise<string[]> {
    const splitter = new Splitter({ characterSet: "utf8mb4", backslashEscapes: true });
    const statements = [];
    for await (const lines of linesOf(typeof content === "string" ? [Buffer.from(content)] : content))
        for (const line of lines) statements.push(...splitter.take(line));
    return [...statements, ...splitter.end()]
        .filter(({ isComment }) => !isComment)
        .map(({ line, text }) => `${line} ${text.trimEnd()}`);
}

describe("a file of SQL", () => {
    it("is split at delimiters, but not at one in a string, a name or a comment", async () => {
        const text = `a ';\\';' "b;" \`c;\\\`; d /* ; */ # ;\n-- ;\ne;;f '\n;';\n----\n/* it's\n; */ g`;
        assert.deepEqual(await statementsIn(text), [
            `1 a ';\\';' "b;" \`c;\\\``,
            "1 d /* ; */ # ;\n-- ;\ne",
            "3 f '\n;'",
            "7 g",
        ]);
    });

    it("follows DELIMITER, and takes USE without one", async () => {
        assert.deepEqual(await statementsIn("use a\ndelimiter $$\nb; c$$ d\ndelimiter e$$\n  DELIMITER ;\nf;"), [
            "1 use a",
            "3 b; c",
            "3 d\ndelimiter e",
            "6 f",
        ]);
    });

    it("has MySQL's versioned comments as statements, and not MariaDB's or a stray warning", async () => {
        const text =
            "mysqldump: [Warning] x\n/*!999999\\- it's */\n/*M!100616 a; */;\n/*!100100 b */;\n/*!40101 SET c = ';' */;";
        assert.deepEqual(await statementsIn(text), ["5 /*!40101 SET c = ';' */"]);
    });

    it("reads the same however it is saved, and however it is cut into chunks", async () => {
        const expected = await statementsIn([dumpFrom57]);
        assert.ok(expected.some((statement) => statement.endsWith("('\xc3\xbf',_binary '\xff\\0\\n')")));
        const ending = (end: string) =>
            Buffer.from(`\xef\xbb\xbf${dumpFrom57.toString("latin1").replaceAll("\n", end)}`, "latin1");
        for (const saved of [dumpFrom57, gzipSync(dumpFrom57), ending("\r\n"), ending("\r")])
            for (const size of [1, 7, 65_536]) assert.deepEqual(await statementsIn(inChunks(saved, size)), expected);
    });

    it("is refused by name in another compression", async () => {
        await assert.rejects(statementsIn("PK\x03\x04..."), /compressed with zip\. Give it plain, or gzipped/);
    });

    it("fails with its source", async () => {
        for (const start of [dumpFrom57, gzipSync(dumpFrom57)])
            await assert.rejects(statementsIn(failingAfter(start.subarray(0, 100))), /the source broke/);
    });
});

describe("MariaDB's collations", () => {
    const equivalents = {
        utf8mb4_uca1400_ai_ci: "utf8mb4_0900_ai_ci",
        utf8mb4_uca1400_nopad_as_cs: "utf8mb4_0900_as_cs",
        uca1400_as_ci: "utf8mb4_0900_as_ci",
        utf8mb3_uca1400_ai_ci: "utf8mb3_unicode_520_ci",
        utf8mb4_uca1400_german2_nopad_ai_ci: "utf8mb4_german2_ci",
        utf8mb4_nopad_bin: "utf8mb4_0900_bin",
        latin1_swedish_nopad_ci: "latin1_swedish_ci",
        utf8mb4_uca1400_swedish_as_cs: undefined,
        utf8mb4_general_ci: undefined,
    };
    for (const [name, equivalent] of Object.entries(equivalents))
        it(`have for ${name} ${equivalent ?? "no other"}`, () => assert.equal(equivalentCollation(name), equivalent));
});
