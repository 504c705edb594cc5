// Results go to stdout, and all else to stderr, so that a script can take the one and a person read the other.
import { createInterface } from "node:readline/promises";
import { stripVTControlCharacters } from "node:util";
import { TerminalError } from "../agent/core/errors";

export const tell = (message: string): void => console.error(message);

/** Text from a cluster, which must neither break a line nor steer the terminal. */
export const oneLine = (text: string): string =>
    stripVTControlCharacters(text)
        .replace(/\s*\p{Cc}+\s*/gu, " ")
        .trim();

export function table(rows: string[][]): string[] {
    const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
    return rows.map((row) =>
        row
            .map((cell, column) => cell.padEnd(widthOf(column)))
            .join("  ")
            .trimEnd(),
    );
}

const units: [name: string, seconds: number][] = [
    ["d", 86_400],
    ["h", 3600],
    ["m", 60],
];

/** As kubectl gives ages. */
export function duration(milliseconds: number): string {
    const seconds = Math.max(0, milliseconds / 1000);
    const [name, length] = units.find(([, each]) => seconds >= 2 * each) ?? ["s", 1];
    return `${Math.floor(seconds / length)}${name}`;
}

export const ago = (time: string, now: Date): string => `${duration(now.getTime() - Date.parse(time))} ago`;

/** Fails unless the user types `expected`. `flag` is how a script says the same. */
export async function confirm(warning: string, expected: string, flag: string): Promise<void> {
    if (!process.stdin.isTTY) throw new TerminalError(`${warning} Nothing was changed. To confirm, add ${flag}.`);
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    const closed = new Promise<string>((resolve) => prompt.on("close", () => resolve("")));
    const answer = await Promise.race([
        prompt.question(`${warning}\nTo confirm, type ${expected}: `).catch(() => ""),
        closed,
    ]);
    prompt.close();
    if (answer.trim() !== expected) throw new TerminalError("Nothing was changed.");
}
