import { createHash } from "node:crypto";

function withSortedKeys(_key: string, value: unknown): unknown {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

/** JSON that does not depend on the order in which a program, or the API server, lists keys. */
export function canonicalJson(value: unknown): string {
    return JSON.stringify(value, withSortedKeys);
}

export const differ = (a: unknown, b: unknown): boolean => canonicalJson(a) !== canonicalJson(b);

export function checksum(value: unknown): string {
    return createHash("sha256").update(canonicalJson(value)).digest("hex").slice(0, 12);
}
