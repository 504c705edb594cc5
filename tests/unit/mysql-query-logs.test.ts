import assert from "node:assert/strict";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { localDisk } from "../../agent/adapters/disk";
import { QueryLog } from "../../agent/engines/mysql/query-logs";
import { scratchFolder } from "./support/scratch";

describe("mysqld's slow query log", () => {
    const folder = scratchFolder();
    let printed: string[];
    let file: string;
    let forward: (onFlush?: () => void) => Promise<void>;

    beforeEach(() => {
        [printed, file] = [[], join(folder(), "slow.log")];
        const log = new QueryLog(
            { disk: localDisk, log: (text) => printed.push(...text.split("\n").slice(1)) },
            "slow",
            file,
        );
        forward = (onFlush = () => assert.fail("it was flushed")) =>
            log.forward({ query: async () => (onFlush(), []), close() {} });
    });

    it("is printed once, in whole lines", async () => {
        await forward();
        for (const text of ["# Time: 1\nSELECT ", "'é';\n", ""]) {
            appendFileSync(file, text);
            await forward();
        }
        assert.deepEqual(printed, ["slow: # Time: 1", "slow: SELECT 'é';"]);
    });

    it("is printed only in part when it floods, and starts again when it is large, also after a failed flush", async () => {
        appendFileSync(file, `${"x".repeat(1023)}\n`.repeat(9 * 1024));
        await assert.rejects(forward(), /it was flushed/);
        assert.deepEqual(
            [printed.length, printed.at(-1)],
            [257, `slow: # Left out ${8.75 * 2 ** 20} bytes, which came too fast.`],
        );
        await forward(() => {
            appendFileSync(`${file}.old`, "last\n");
            appendFileSync(file, "first\n");
        });
        await forward();
        assert.deepEqual([printed.slice(257), readdirSync(folder())], [["slow: last", "slow: first"], ["slow.log"]]);
    });
});
