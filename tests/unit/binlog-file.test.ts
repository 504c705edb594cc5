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
            { offset: preamble.length, gtid: `${group}:1`, time: timeOf(1) },
            { offset: logOf(1, 1).length, gtid: `${group}:2`, time: timeOf(2) },
        ]);
        assert.deepEqual(parsed(preamble), []);
    });

    it("of a replica gives the time of the commit on the primary", () => {
        assert.equal(parsed(preamble, transaction(1, timeOf(500)))[0]?.time, timeOf(1));
    });

    it("gives the second of a transaction with a tagged GTID", () => {
        const tagged = event(42, Buffer.alloc(60), timeOf(7) / 1000);
        assert.deepEqual(parsed(preamble, tagged), [{ offset: preamble.length, time: timeOf(7) }]);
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
