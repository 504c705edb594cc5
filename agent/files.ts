import { createHash } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export function readText(path: string): string | undefined {
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

export function readJson<T>(path: string): T | undefined {
    const text = readText(path);
    return text === undefined ? undefined : (JSON.parse(text) as T);
}

export function syncDirectory(path: string): void {
    const descriptor = openSync(path, "r");
    try {
        fsyncSync(descriptor);
    } finally {
        closeSync(descriptor);
    }
}

/** A reader, or a crash, finds either the old content or the new. Returns whether they differ. */
export function replaceFile(path: string, content: string): boolean {
    if (readText(path) === content) return false;
    writeFileSync(`${path}.new`, content, { mode: 0o640, flush: true });
    renameSync(`${path}.new`, path);
    syncDirectory(dirname(path));
    return true;
}

export function fingerprint(content: string): string {
    return createHash("sha256").update(content).digest("hex").slice(0, 16);
}
