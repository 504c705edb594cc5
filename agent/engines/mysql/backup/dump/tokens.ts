// The tokens of one statement, so that a change to it never reaches into a string or a comment.

/** The session's settings that decide where a string ends. */
export interface Dialect {
    characterSet: string;
    backslashEscapes: boolean;
}

/** `name` is in backticks. */
export interface Token {
    kind: "word" | "name" | "string" | "symbol";
    /** Without its quotes. */
    value: string;
    /** A word in upper case, or a symbol. It is empty for what is quoted, which is never a keyword. */
    keyword: string;
    start: number;
    end: number;
}

/** In these character sets, the second byte of a character may look like a backslash or a backtick. */
const leadBytes: Record<string, string> = {
    big5: "\\xa1-\\xf9",
    gbk: "\\x81-\\xfe",
    gb18030: "\\x81-\\xfe",
    sjis: "\\x81-\\x9f\\xe0-\\xfc",
    cp932: "\\x81-\\x9f\\xe0-\\xfc",
};

const quotePatterns = new Map<string, RegExp>();

/** The index after the quote that closes what is open at `from`, or -1. */
export function endOfQuote(text: string, from: number, quote: string, dialect: Dialect): number {
    const lead = leadBytes[dialect.characterSet];
    const escape = dialect.backslashEscapes && quote !== "`" ? "\\\\[^]|" : "";
    const source = `${lead ? `[${lead}][\\x40-\\xfe]|` : ""}${escape}${quote}`;
    const pattern = quotePatterns.get(source) ?? new RegExp(source, "g");
    quotePatterns.set(source, pattern);
    pattern.lastIndex = from;
    for (let match = pattern.exec(text); match; match = pattern.exec(text))
        if (match[0] === quote) return pattern.lastIndex;
    return -1;
}

/** Opens a comment that mysqld skips. It runs the content of `/*!`, except under one of MariaDB's six-digit versions. */
export const plainComment = String.raw`\/\*(?!!(?!\d{6}))`;

const piece = new RegExp(
    String.raw`([ \t-\r]+|(?:#|--(?=[ \t-\r]|$))[^\n]*|${plainComment}[^]*?\*\/|\/\*!\d*|\*\/)|([\w$\x80-\xff]+)|[^]`,
    "y",
);

export function* tokensOf(text: string, dialect: Dialect): Generator<Token, undefined> {
    for (let start = 0, end; start < text.length; start = end) {
        piece.lastIndex = start;
        const [value = "", skipped, word] = piece.exec(text) ?? [];
        end = start + value.length;
        if (skipped) continue;
        if (!["'", '"', "`"].includes(value)) {
            yield { kind: word ? "word" : "symbol", value, keyword: value.toUpperCase(), start, end };
            continue;
        }
        end = endOfQuote(text, end, value, dialect);
        // A doubled quote stands for itself.
        while (end > 0 && text[end] === value) end = endOfQuote(text, end + 1, value, dialect);
        if (end < 0) end = text.length;
        const content = text.slice(start + 1, end - 1).replaceAll(value + value, value);
        yield { kind: value === "`" ? "name" : "string", value: content, keyword: "", start, end };
    }
}

/** A statement's tokens, and the changes to it. */
export class Sql {
    readonly tokens: Token[] = [];
    private readonly edits: { start: number; end: number; text: string }[] = [];

    /** Of a statement that carries rows, only what comes before them is read. */
    constructor(
        private readonly original: string,
        dialect: Dialect,
    ) {
        for (const token of tokensOf(original, dialect)) {
            if (this.carriesRows && /^(VALUES?|SET|SELECT)$/.test(token.keyword)) break;
            this.tokens.push(token);
        }
    }

    get carriesRows(): boolean {
        return this.is(0, /^(INSERT|REPLACE|UPDATE)$/);
    }

    get text(): string {
        return this.edits
            .toSorted((a, b) => b.start - a.start)
            .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), this.original);
    }

    /** Whether these keywords follow each other from that index on. */
    is(index: number, ...keywords: (string | RegExp)[]): boolean {
        return keywords.every((wanted, offset) => {
            const keyword = this.tokens[index + offset]?.keyword ?? "";
            return typeof wanted === "string" ? keyword === wanted : wanted.test(keyword);
        });
    }

    /** Each index from which these keywords follow each other. */
    find(...keywords: (string | RegExp)[]): number[] {
        return this.tokens.flatMap((_, index) => (this.is(index, ...keywords) ? index : []));
    }

    /** The first index from that one on whose token is none of these keywords. */
    skip(index: number, keywords: RegExp): number {
        while (this.is(index, keywords)) index++;
        return index;
    }

    valueAt(index: number): string {
        return this.tokens[index]?.value ?? "";
    }

    /** The tokens from `first` to `last` as they are written. */
    slice(first: number, last = first): string {
        return this.original.slice(this.tokens[first]?.start, this.tokens[last]?.end);
    }

    replace(first: number, last: number, text: string): void {
        this.edits.push({ start: this.tokens[first]?.start ?? 0, end: this.tokens[last]?.end ?? 0, text });
    }

    /** The index of the parenthesis that closes the one at `open`. */
    closing(open: number): number {
        let [index, depth] = [open, 1];
        while (depth > 0 && ++index < this.tokens.length)
            depth += Number(this.is(index, "(")) - Number(this.is(index, ")"));
        return index;
    }
}

/** Bytes of UTF-8, one to a character, as text. */
export const decoded = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
export const encoded = (text: string): string => Buffer.from(text).toString("latin1");
