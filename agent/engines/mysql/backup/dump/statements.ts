// Splits lines into statements, as the `mysql` program does.
import { TerminalError } from "../../../../core/errors";
import { type Dialect, endOfQuote, plainComment } from "./tokens";

export interface Statement {
    /** Where it begins, counted from 1. */
    line: number;
    text: string;
    /** Whether it is a comment of a whole line, between statements. */
    isComment?: true;
    /** Whether it was written under another delimiter than the semicolon. */
    mayBeSeveral?: boolean;
}

const byteOrderMark = "\xef\xbb\xbf";

function marksWith(delimiter: string): RegExp {
    const literal = delimiter.replace(/[^\w]/g, "\\$&");
    return new RegExp(String.raw`(${literal})|['"\x60]|#|--(?=[ \t-\r]|$)|${plainComment}`, "g");
}

/** `dialect` is read anew for each string, so the caller can change it after a statement. */
export class Splitter {
    private delimiter = ";";
    private marks = marksWith(this.delimiter);
    private line = 0;
    private statement: Statement = { line: 0, text: "" };
    /** What will close the string or comment that is open. */
    private closer: string | undefined;

    constructor(private readonly dialect: Dialect) {}

    *take(whole: string): Generator<Statement, void, void> {
        this.line++;
        const between = !this.closer && !this.statement.text;
        // Files that were joined have a byte order mark each.
        const line = between && whole.startsWith(byteOrderMark) ? whole.slice(byteOrderMark.length) : whole;
        // With `docker exec -t`, mysqldump's warning ends up in the file.
        if (between && /^\s*(--|mysqldump: \[Warning\])/.test(line))
            return yield { line: this.line, text: line, isComment: true };
        // These two are commands of the `mysql` program, and need no delimiter.
        const delimiter = between ? /^\s*delimiter\s+(["']?)(\S+?)\1(?:\s|$)/i.exec(line)?.[2] : undefined;
        if (delimiter) return void ([this.delimiter, this.marks] = [delimiter, marksWith(delimiter)]);
        if (between && /^\s*use\s+(`[^`]+`|[\w\x80-\xff-]+)\s*$/i.test(line))
            return yield { line: this.line, text: line };
        yield* this.scan(line);
        if (this.statement.text) this.statement.text += "\n";
    }

    /** The last statement, if it has no delimiter. */
    end(): Statement[] {
        if (!this.closer) return this.statement.text ? [this.statement] : [];
        const [what, line] = [this.closer === "*/" ? "comment" : "string", this.statement.line || this.line];
        throw new TerminalError(`The file is truncated: a ${what} of the statement at line ${line} never ends.`);
    }

    private *scan(line: string): Generator<Statement> {
        for (let from = 0; from < line.length;) {
            if (this.closer) {
                from = this.close(line, from, this.closer);
                continue;
            }
            this.marks.lastIndex = from;
            const found = this.marks.exec(line);
            this.append(line.slice(from, found?.index));
            if (!found) return;
            const [mark, delimiter] = found;
            from = found.index + mark.length;
            if (delimiter) {
                if (this.statement.text) yield this.statement;
                this.statement = { line: 0, text: "" };
            } else if (mark === "#" || mark === "--") {
                if (this.statement.text) this.append(line.slice(found.index));
                return;
            } else {
                this.closer = mark === "/*" ? "*/" : mark;
                if (this.statement.text || mark !== "/*") this.append(mark);
            }
        }
    }

    /** Returns where the line goes on after the open string or comment. A comment before a statement is dropped. */
    private close(line: string, from: number, closer: string): number {
        const afterComment = (index: number): number => (index < 0 ? index : index + closer.length);
        const end =
            closer === "*/" ? afterComment(line.indexOf(closer, from)) : endOfQuote(line, from, closer, this.dialect);
        const next = end < 0 ? line.length : end;
        if (this.statement.text) this.append(line.slice(from, next));
        if (end >= 0) this.closer = undefined;
        return next;
    }

    private append(text: string): void {
        this.statement.text += this.statement.text ? text : text.replace(/^[ \t-\r]+/, "");
        if (this.statement.text) this.statement.line ||= this.line;
        this.statement.mayBeSeveral = this.delimiter !== ";";
    }
}
