import { TerminalError } from "../../../../core/errors";
import type { Statement } from "./statements";

/** The last words of the programs that sign their dumps. */
const endings = [
    { signature: /^-- (MySQL|MariaDB) dump /, words: "-- Dump completed" },
    // phpMyAdmin adds the keys last, so a truncated file would load without them.
    { signature: /^-- phpMyAdmin SQL Dump/, onlyAfter: "START TRANSACTION", words: "COMMIT" },
];

/** Tells a dump that was cut off between two statements. */
export class Completeness {
    private ending: (typeof endings)[number] | undefined;
    private awaited = false;

    see({ text, isComment }: Statement): void {
        const signed = isComment && endings.find(({ signature }) => signature.test(text));
        if (signed) {
            this.check();
            [this.ending, this.awaited] = [signed, signed.onlyAfter === undefined];
        } else if (this.ending && text.length < 100) {
            if (text === this.ending.onlyAfter) this.awaited = true;
            if (text.startsWith(this.ending.words)) this.awaited = false;
        }
    }

    check(): void {
        if (this.awaited) throw new TerminalError(`The dump is truncated: it does not end in "${this.ending?.words}".`);
    }
}
