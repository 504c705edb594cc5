// The little of the binary log's format that is needed without mysqlbinlog, which the stock 8.4 image lacks.
import type { Disk } from "../../../core/ports/disk";

export const magicBytes = 4;
const header = { bytes: 19, type: 4, length: 9 } as const;
const eventTypes = { gtid: 33, taggedGtid: 42 } as const;
const gtidEvent = { uuid: 20, number: 36, committed: 61, originallyCommitted: 68 } as const;
/** In a tagged GTID's event. It is left out on the primary. */
const originallyCommittedField = 7;
const longestGtidEvent = 200;

export interface Transaction {
    offset: number;
    /** The group's UUID, perhaps with a tag. */
    source: string;
    number: number;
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

const uuidOf = (bytes: Buffer): string => bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

function parseGtidEvent(event: Buffer, offset: number): Transaction {
    const microseconds = (at: number): bigint => Buffer.concat([event.subarray(at, at + 7)], 8).readBigUInt64LE();
    // On a replica, the top bit says that the primary's own time follows.
    const own = microseconds(gtidEvent.committed);
    const committed = own >> 55n ? microseconds(gtidEvent.originallyCommitted) : own;
    const source = uuidOf(event.subarray(gtidEvent.uuid, gtidEvent.number));
    return { offset, source, number: Number(event.readBigUInt64LE(gtidEvent.number)), time: Number(committed) / 1000 };
}

/** A tagged GTID's event is a list of numbered fields, in integers of varying length. */
function parseTaggedGtidEvent(event: Buffer, offset: number): Transaction {
    let at: number = header.bytes;
    const integer = (): number => {
        // The first byte's trailing ones count the further bytes.
        const length = 1 + (/1*$/.exec(event.readUInt8(at).toString(2))?.[0].length ?? 0);
        const bytes = Buffer.from(event.subarray(at, (at += length))).reverse();
        return Number(BigInt(`0x${bytes.toString("hex")}`) >> BigInt(Math.min(length, 8)));
    };
    const skip = (integers: number): void => void Array.from({ length: integers }, integer);
    const field = <T>(read: () => T): T => {
        skip(1);
        return read();
    };
    // The format's version, the size and the last field that a reader must know; then the flags, with their number.
    skip(5);
    const uuid = field(() => uuidOf(Buffer.from(Array.from({ length: 16 }, integer))));
    // A signed integer keeps its sign in the lowest bit.
    const number = field(integer) / 2;
    const tagLength = field(integer);
    const tag = event.toString("latin1", at, (at += tagLength));
    // The two fields of the logical clock.
    skip(4);
    const own = field(integer);
    const committed = integer() === originallyCommittedField ? integer() : own;
    return { offset, source: `${uuid}:${tag}`, number, time: committed / 1000 };
}

export function* transactionsIn(disk: Disk, path: string): Generator<Transaction> {
    const file = disk.open(path);
    try {
        const { size } = file;
        const event = Buffer.alloc(longestGtidEvent);
        for (let offset = magicBytes; offset < size; offset += event.readUInt32LE(header.length)) {
            file.read(event, offset);
            const length = event.readUInt32LE(header.length);
            if (length < header.bytes || offset + length > size)
                throw new Error(`${path} is a truncated or damaged binary log`);
            if (event[header.type] === eventTypes.gtid) yield parseGtidEvent(event, offset);
            else if (event[header.type] === eventTypes.taggedGtid) yield parseTaggedGtidEvent(event, offset);
        }
    } finally {
        file.close();
    }
}
