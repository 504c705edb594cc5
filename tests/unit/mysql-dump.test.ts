import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { adaptDump, decompressed } from "../../agent/engines/mysql/backup/dump";
import { dumpFrom57 } from "../support/dump-from-5.7";
import { failingAfter } from "./support/archive";

function inChunks(bytes: Buffer, size: number): Readable {
    const count = Math.ceil(bytes.length / size);
    return Readable.from(Array.from({ length: count }, (_, index) => bytes.subarray(index * size, (index + 1) * size)));
}

async function adapted(dump: Buffer | string, chunkSize = 65_536): Promise<string> {
    return (await buffer(adaptDump(decompressed(inChunks(Buffer.from(dump), chunkSize))))).toString("latin1");
}

const ofOneDatabase = (name: string): string =>
    `-- MySQL dump 10.13\n-- Host: db    Database: ${name}\n\n-- Table structure for table \`a\`\nCREATE TABLE a;\n` +
    "-- Table structure for table `b`\nCREATE TABLE b;\n-- Dump completed\n";

describe("a mysqldump file", () => {
    let loaded: string;
    before(async () => (loaded = await adapted(dumpFrom57)));

    it("loses the old server's own schema, and keeps the user's", () => {
        assert.deepEqual(loaded.match(/^(USE|CREATE TABLE) `\w+`/gm), [
            "USE `shop`",
            "CREATE TABLE `legacy`",
            "CREATE TABLE `keyless`",
        ]);
    });

    it("loses that schema also when it has no comments, or no other schema", async () => {
        const bare = await adapted(dumpFrom57.toString("latin1").replace(/^--.*\n/gm, ""));
        assert.deepEqual(bare.match(/`(mysql|user|shop)`/g), ["`shop`", "`shop`"]);
        assert.doesNotMatch(await adapted(ofOneDatabase("mysql")), /USE|CREATE/);
    });

    it("loses the mode and the definer that the new server lacks", () => {
        assert.match(loaded, /sql_mode += 'STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION' /);
        assert.deepEqual(loaded.match(/DEFINER=\S+`/g), ["DEFINER=`root`@`%`", "DEFINER=`root`@`%`"]);
    });

    it("keeps every byte of its rows, whatever they look like", async () => {
        assert.ok(loaded.includes("('\xc3\xbf',_binary '\xff\\0\\n');\n"));
        const row = "INSERT INTO t VALUES ('DEFINER=`root`@`localhost` SET sql_mode='NO_AUTO_CREATE_USER'\r');\n";
        assert.equal(await adapted(row), row);
    });

    it("reads the same when it is gzipped, and however it is cut into chunks", async () => {
        assert.equal(await adapted(dumpFrom57, 7), loaded);
        assert.equal(await adapted(gzipSync(dumpFrom57)), loaded);
        assert.equal(await adapted(gzipSync("SELECT 1;"), 1), "SELECT 1;\n");
    });

    it("of one database is loaded into a database of that name", async () => {
        const text = Buffer.from(await adapted(ofOneDatabase("grö`ße")), "latin1").toString();
        assert.deepEqual(text.match(/^(CREATE|USE) .*/gm), [
            "CREATE DATABASE IF NOT EXISTS `grö``ße`;",
            "USE `grö``ße`;",
            "CREATE TABLE a;",
            "CREATE TABLE b;",
        ]);
    });

    it("is refused when it ends early, even between statements or after another whole dump", async () => {
        for (const end of ["CREATE TABLE `user`", "DROP TABLE IF EXISTS `keyless`", "-- Dump completed"]) {
            const cut = dumpFrom57.subarray(0, dumpFrom57.indexOf(end));
            await assert.rejects(adapted(cut), /The dump is truncated/);
            await assert.rejects(adapted(Buffer.concat([dumpFrom57, cut])), /The dump is truncated/);
        }
        await assert.rejects(adapted(gzipSync("SELECT 1;").subarray(0, -4)), { code: "Z_BUF_ERROR" });
    });

    it("fails with its source", async () => {
        for (const start of [dumpFrom57, gzipSync(dumpFrom57)]) {
            const source = Readable.from(failingAfter(start.subarray(0, 100)));
            await assert.rejects(buffer(adaptDump(decompressed(source))), /the source broke/);
        }
    });
});
