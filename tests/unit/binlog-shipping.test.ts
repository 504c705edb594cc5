import assert from "node:assert/strict";
import type { Head } from "../../agent/engines/mysql/backup/binlog-catalog";
import type { LogListing } from "../../agent/engines/mysql/backup/binlog-source";
import { leavesGap, shipmentsFor } from "../../agent/engines/mysql/backup/shipper";
import { upTo } from "./support/binlogs";

/** Each transaction takes 100 bytes. */
function listing(...files: [name: string, before: number, after: number][]): LogListing {
    return {
        at: "",
        files: files.map(([name, before, after]) => ({
            name,
            bytes: 100 * (after - before),
            before: upTo(before),
            after: upTo(after),
        })),
    };
}

const shipment = (file: string, from: number, to: number, before: number, after: number): object => ({
    ...{ file, from, to },
    ...{ before: upTo(before), after: upTo(after) },
});

describe("shipping binary logs, with transactions 1 to 5 archived from one member,", () => {
    const head: Head = {
        format: 1,
        runs: [{ first: 0, end: 2, before: "", after: upTo(5) }],
        cursor: { volume: "old", file: "b.1", offset: 500, executed: upTo(5) },
    };

    it("sends nothing while nothing is written, even if the log is rotated", () => {
        assert.deepEqual(shipmentsFor(head, "old", listing(["b.1", 0, 5], ["b.2", 5, 5])), []);
    });

    it("goes on where it stopped, and through the files that follow", () => {
        assert.deepEqual(shipmentsFor(head, "old", listing(["b.1", 0, 7], ["b.2", 7, 7], ["b.3", 7, 9])), [
            shipment("b.1", 500, 700, 5, 7),
            shipment("b.3", 0, 200, 7, 9),
        ]);
    });

    it("takes a new primary's file from its start, although it has the same name", () => {
        assert.deepEqual(shipmentsFor(head, "new", listing(["b.1", 2, 9])), [shipment("b.1", 0, 700, 2, 9)]);
    });

    it("sends nothing from a new primary that is still catching up", () => {
        assert.deepEqual(shipmentsFor(head, "new", listing(["b.1", 0, 4])), []);
    });

    it("sees a gap only where the member's oldest file begins beyond the archive", () => {
        const gaps = [4, 5, 6].map((before) => leavesGap(head, listing(["b.1", before, 9])));
        assert.deepEqual(gaps, [false, false, true]);
        assert.equal(leavesGap({ format: 1, runs: [] }, listing(["b.1", 6, 9])), false);
    });
});
