// Judges the list that each MySQL member holds against what the clients were told, and when.
import type { Append } from "../../sandbox/load/history/appends";

export type Row = [position: number, value: number];

export const selectRows = (database: string) => `SELECT position, value FROM ${database}.appends ORDER BY position`;

/** Finds the writes that come after one which was not even sent when they were acknowledged. */
function outOfOrder(rows: Row[], sent: Map<number, Append>): string[] {
    const found: string[] = [];
    let lastSent: Append | undefined;
    for (const append of rows.flatMap(([, value]) => sent.get(value) ?? [])) {
        if (lastSent && (append.return ?? Infinity) < lastSent.call)
            found.push(`${append.input} is after ${lastSent.input}, but was acknowledged before that was sent`);
        if (!lastSent || append.call > lastSent.call) lastSent = append;
    }
    return found;
}

/** Examples of each kind of flaw in one member's list. */
function flawsOf(rows: Row[], sent: Map<number, Append>): Record<string, string[]> {
    const positions = new Map<number, number[]>();
    for (const [position, value] of rows) positions.set(value, [...(positions.get(value) ?? []), position]);
    const acknowledged = [...sent.values()].filter(({ output }) => output !== undefined);
    return {
        "lost writes": acknowledged
            .filter(({ input }) => !positions.has(input))
            .map(({ input, output }) => `${input}, acknowledged at position ${output}`),
        "doubled writes": [...positions]
            .filter(([, at]) => at.length > 1)
            .map(([value, at]) => `${value}, at positions ${at.join(" and ")}`),
        "reordered writes": outOfOrder(rows, sent),
        "moved writes": acknowledged
            .filter(({ input, output }) => positions.get(input)?.includes(output) === false)
            .map(({ input, output }) => `${input}, acknowledged at position ${output} but at ${positions.get(input)}`),
        "writes that no client sent": [...positions.keys()].filter((value) => !sent.has(value)).map(String),
        // A gap also shows the loss of a write that was never acknowledged, but on which later ones were built.
        gaps: rows
            .filter(([position], index) => position !== (rows[index - 1]?.[0] ?? 0) + 1)
            .map(([position]) => `before position ${position}`),
    };
}

/** `stored` has each member's rows in the order of their positions. */
export function judgeAppends(history: Append[], stored: Record<string, Row[]>): string[] {
    const sent = new Map(history.map((append) => [append.input, append]));
    const members = Object.entries(stored);
    const problems: string[] = [];
    for (const [index, [member, rows]] of members.entries()) {
        for (const [kind, examples] of Object.entries(flawsOf(rows, sent)))
            if (examples.length > 0) problems.push(`${member} has ${kind} (${examples.length}): ${examples[0]}`);
        for (const [other, theirs] of members.slice(0, index)) {
            // A list may be the longer, since a write that timed out can commit between the reading of two members.
            const differing = rows.find((row, at) => at < theirs.length && String(row) !== String(theirs[at]));
            if (differing) problems.push(`${member} differs from ${other} at position ${differing[0]}`);
        }
    }
    if (members.length === 0) problems.push("no member's list was read");
    if (history.every(({ output }) => output === undefined)) problems.push("no append was acknowledged");
    return problems;
}
