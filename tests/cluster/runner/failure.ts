import { stripVTControlCharacters } from "node:util";

const mostLines = 25;

/** Mocha's account of the first failure, or the end of an output that has none. */
export function failureIn(output: string): string {
    const lines = stripVTControlCharacters(output)
        .split("\n")
        .filter((line) => line.trim() !== "" && !/^\s+at /.test(line));
    const start = lines.findLastIndex((line) => /^ {2}\d+ failing/.test(line));
    return (start < 0 ? lines.slice(-mostLines) : lines.slice(start + 1, start + 1 + mostLines)).join("\n");
}
