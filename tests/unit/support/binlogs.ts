// Binary logs in which the group's transaction n is committed at second n.
export const group = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

/** The GTIDs of the first `count` transactions. */
export const upTo = (count: number): string => (count === 0 ? "" : `${group}:${count === 1 ? 1 : `1-${count}`}`);
export const timeOf = (second: number): number => Date.UTC(2030, 0, 1) + second * 1000;
export const isoOf = (second: number): string => new Date(timeOf(second)).toISOString();

export function event(type: number, body: Buffer, seconds = 0): Buffer {
    const header = Buffer.alloc(19);
    header.writeUInt32LE(seconds, 0);
    header[4] = type;
    header.writeUInt32LE(header.length + body.length, 9);
    return Buffer.concat([header, body]);
}

function sevenBytes(value: bigint): Buffer {
    const bytes = Buffer.alloc(8);
    bytes.writeBigUInt64LE(value);
    return bytes.subarray(0, 7);
}

/** With `appliedAt`, as a replica logs it. */
export function transaction(number: number, appliedAt?: number): Buffer {
    const identity = Buffer.alloc(42);
    identity.write(group.replaceAll("-", ""), 1, "hex");
    identity.writeBigUInt64LE(BigInt(number), 17);
    const committed = BigInt(timeOf(number)) * 1000n;
    const times = appliedAt ? [(BigInt(appliedAt) * 1000n) | (1n << 55n), committed] : [committed];
    return Buffer.concat([
        event(33, Buffer.concat([identity, ...times.map(sevenBytes), Buffer.alloc(9, 0xff)])),
        event(2, Buffer.from(`statement ${number}`)),
        event(16, Buffer.alloc(12)),
    ]);
}

export const preamble = Buffer.concat([
    Buffer.from("\xfebin", "latin1"),
    event(15, Buffer.alloc(103)),
    event(35, Buffer.alloc(12)),
]);

export const range = (first: number, last: number): number[] =>
    Array.from({ length: last - first + 1 }, (_, index) => first + index);

export const logOf = (first: number, last: number): Buffer =>
    Buffer.concat([preamble, ...range(first, last).map((number) => transaction(number))]);
