// The little of the binary log's format that is needed without mysqlbinlog, which the stock 8.4 image lacks.
import type { Disk } from "../../../core/ports/disk";

export const magicBytes = 4;
const header = { bytes: 19, type: 4, length: 9 } as const;
const eventTypes = { gtid: 33, taggedGtid: 42 } as const;
const gtidEvent = { uuid: 20, number: 36, committed: 61, originallyCommitted: 68, bytes: 75 } as const;

export interface Transaction {
    offset: number;
    /** Absent for a tagged GTID, which has another layout. */
    gtid?: string;
    /** When it was committed on the primary, in milliseconds. */
    time: number;
}

/**
 * The length of the magic number, the format description and the previous GTIDs, without which mysqld reads no file.
 */
export function preambleBytes(disk: Disk, path: string): number {
    const file = disk.open(path);
    const endOfEventAt = (offset: number): number => {
        const event = Buffer.alloc(header.bytes);
        file.read(event, offset);
        return offset + event.readUInt32LE(header.length);
    };
    const bytes = endOfEventAt(endOfEventAt(magicBytes));
    file.close();
    return bytes;
}

function parseGtidEvent(event: Buffer, offset: number): Transaction {
    const microseconds = (at: number): bigint => Buffer.concat([event.subarray(at, at + 7)], 8).readBigUInt64LE();
    // On a replica, the top bit says that the primary's own time follows.
    const own = microseconds(gtidEvent.committed);
    const committed = own >> 55n ? microseconds(gtidEvent.originallyCommitted) : own;
    const uuid = event
        .toString("hex", gtidEvent.uuid, gtidEvent.number)
        .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    return { offset, gtid: `${uuid}:${event.readBigUInt64LE(gtidEvent.number)}`, time: Number(committed) / 1000 };
}

export function* transactionsIn(disk: Disk, path: string): Generator<Transaction> {
    const file = disk.open(path);
    try {
        const { size } = file;
        const event = Buffer.alloc(gtidEvent.bytes);
        for (let offset = magicBytes; offset < size; offset += event.readUInt32LE(header.length)) {
            file.read(event, offset);
            const length = event.readUInt32LE(header.length);
            if (length < header.bytes || offset + length > size)
                throw new Error(`${path} is a truncated or damaged binary log`);
            if (event[header.type] === eventTypes.gtid) yield parseGtidEvent(event, offset);
            else if (event[header.type] === eventTypes.taggedGtid) yield { offset, time: event.readUInt32LE(0) * 1000 };
        }
    } finally {
        file.close();
    }
}
