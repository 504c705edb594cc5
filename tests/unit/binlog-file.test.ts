import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { localDisk } from "../../agent/adapters/disk";
import { type Transaction, transactionsIn } from "../../agent/engines/mysql/backup/binlog-file";
import { readLog } from "../../agent/engines/mysql/backup/binlog-source";
import { event, group, logOf, preamble, timeOf, transaction } from "./support/binlogs";
import { scratchFolder } from "./support/scratch";

describe("a binary log file", () => {
    const folder = scratchFolder();
    const file = "binlog.000001";

    function parsed(...pieces: Buffer[]): Transaction[] {
        writeFileSync(join(folder(), file), Buffer.concat(pieces));
        return [...transactionsIn(localDisk, join(folder(), file))];
    }

    it("gives each transaction's place, GTID and time", () => {
        assert.deepEqual(parsed(logOf(1, 2)), [
            { offset: preamble.length, source: group, number: 1, time: timeOf(1) },
            { offset: logOf(1, 1).length, source: group, number: 2, time: timeOf(2) },
        ]);
        assert.deepEqual(parsed(preamble), []);
    });

    it("of a replica gives the time of the commit on the primary", () => {
        assert.equal(parsed(preamble, transaction(1, timeOf(500)))[0]?.time, timeOf(1));
    });

    it("gives a tagged GTID, and the time of its commit on the primary", () => {
        const small = (value: number) => Buffer.of(value << 1);
        const byte = (value: number) => (value < 128 ? small(value) : Buffer.of(((value << 2) | 1) & 0xff, value >> 6));
        const time = (second: number) => {
            const bytes = Buffer.alloc(8);
            bytes.writeBigUInt64LE(((BigInt(timeOf(second)) * 1000n) << 8n) | 0x7fn);
            return bytes;
        };
        const uuid = [...Buffer.from(group.replaceAll("-", ""), "hex")].map(byte);
        const fields = [
            [small(0)],
            uuid,
            [byte(2 * 100)],
            [small(3), Buffer.from("tag")],
            [small(0)],
            [small(0)],
            [time(500)],
            [time(7)],
        ];
        const body = Buffer.concat([...[1, 60, 0].map(small), ...fields.flatMap((field, id) => [small(id), ...field])]);
        assert.deepEqual(parsed(preamble, event(42, body)), [
            { offset: preamble.length, source: `${group}:tag`, number: 100, time: timeOf(7) },
        ]);
    });

    it("is refused when it holds zeros, or ends within an event", () => {
        assert.throws(() => parsed(preamble, Buffer.alloc(100)), /binary log/);
        assert.throws(() => parsed(logOf(1, 2).subarray(0, -1)), /binary log/);
    });

    it("is read out in stretches that are log files themselves", async () => {
        writeFileSync(join(folder(), file), logOf(1, 5));
        const [from, to] = [logOf(1, 2).length, logOf(1, 4).length];
        assert.deepEqual(await buffer(readLog(localDisk, folder(), { file, from: 0, to })), logOf(1, 4));
        assert.deepEqual(await buffer(readLog(localDisk, folder(), { file, from, to })), logOf(3, 4));
    });

    it("is all that a member reads out", () =>
        assert.rejects(
            buffer(readLog(localDisk, folder(), { file: "mysql.ibd", from: 0, to: 9 })),
            /is no binary log/,
        ));
});
