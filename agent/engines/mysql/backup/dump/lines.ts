// A dump's bytes as lines. Each byte is one character, so that binary columns pass unchanged.
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf, TerminalError } from "../../../../core/errors";
import type { Bytes } from "../../../../core/ports/disk";

const otherFormats: Record<string, string> = {
    zip: "PK\x03\x04",
    bzip2: "BZh",
    xz: "\xfd7zXZ",
    zstd: "\x28\xb5\x2f\xfd",
};

/** The first characters of the content, enough for any signature, and all of the content again. */
async function peek(content: Bytes): Promise<[head: string, whole: AsyncGenerator<Buffer, void>]> {
    const chunks = (async function* () {
        yield* content;
    })();
    let head = Buffer.alloc(0);
    while (head.length < 5) {
        const next = await chunks.next();
        if (next.done) break;
        head = Buffer.concat([head, next.value]);
    }
    async function* whole(): AsyncGenerator<Buffer, void> {
        yield head;
        yield* chunks;
    }
    return [head.toString("latin1", 0, 5), whole()];
}

/** Tells the format by its first bytes, since a file's name may lie. */
async function* decompressed(content: Bytes): AsyncGenerator<Buffer> {
    const [head, whole] = await peek(content);
    const [format] = Object.entries(otherFormats).find(([, signature]) => head.startsWith(signature)) ?? [];
    if (format) throw new TerminalError(`The file is compressed with ${format}. Give it plain, or gzipped.`);
    if (!head.startsWith("\x1f\x8b")) return yield* whole;
    const unpacked = createGunzip();
    // A failure on either side ends `unpacked`, and is thrown where that is read.
    pipeline(whole, unpacked).catch(() => undefined);
    try {
        yield* unpacked;
    } catch (error) {
        if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) throw error;
        throw new TerminalError(`The dump is truncated or altered: ${messageOf(error)}.`);
    }
}

/** PowerShell's `>` writes UTF-16, which mysqld cannot parse. */
async function* withoutUtf16(content: Bytes): AsyncGenerator<Buffer> {
    const [head, whole] = await peek(content);
    const encoding = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" }[head.slice(0, 2)];
    if (!encoding) return yield* whole;
    const decoder = new TextDecoder(encoding);
    for await (const chunk of whole) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/**
 * Yields the lines in batches, without their ends. The first line end is taken for the file's own, so that in a file
 * with LF a CR inside a string is kept.
 */
export async function* linesOf(content: Bytes): AsyncGenerator<string[]> {
    let lineEnd: string | undefined;
    let pending = "";
    const trimmed = (line: string): string => (lineEnd === "\r\n" && line.endsWith("\r") ? line.slice(0, -1) : line);
    for await (const chunk of withoutUtf16(decompressed(content))) {
        let text = chunk.toString("latin1");
        if (lineEnd === undefined && (pending.endsWith("\r") || /[\r\n]/.test(text))) {
            [text, pending] = [pending + text, ""];
            lineEnd = /\r\n|\n|\r(?=[^])/.exec(text)?.[0];
        }
        const lines = text.split(lineEnd === "\r" ? "\r" : "\n");
        lines[0] = pending + lines[0];
        pending = lines.pop() ?? "";
        yield lines.map(trimmed);
    }
    yield [pending];
}
