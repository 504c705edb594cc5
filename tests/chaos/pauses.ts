// When a cluster must take writes, and for how long it took none.

/**
 * Whom a fault makes unsound: its victim, every member on the victim's node, or all. "margin" harms no member in
 * particular, but leaves the cluster none to spare.
 */
export type Harm = "victim" | "node" | "all" | "margin";

/** `nodes` has each member's node. A member that was struck counts as unsound for the rest of its round. */
export function majorityIsSound(nodes: Record<string, string>, strikes: { harms: Harm; victim: string }[]) {
    const members = Object.keys(nodes);
    const isHarmed = (member: string) =>
        strikes.some(
            ({ harms, victim }) =>
                harms === "all" ||
                (harms === "victim" && member === victim) ||
                (harms === "node" && nodes[member] === nodes[victim]),
        );
    if (strikes.some(({ harms }) => harms === "margin")) return strikes.length === 1;
    return members.filter(isHarmed).length < members.length / 2;
}

/** The longest stretch from `from` to `to` with none of the `moments`, in seconds. Times are in milliseconds. */
export function longestPause(moments: number[], from: number, to: number) {
    const within = [from, ...moments.filter((at) => at > from && at < to).sort((a, b) => a - b), to];
    return within.reduce((longest, at, index) => Math.max(longest, at - (within[index - 1] ?? at)), 0) / 1000;
}

const circumstances = ["alone", "with others", "no sure majority"] as const;

export interface Measurement {
    fault: string;
    /** Absent for a fault that has no victim. */
    victim?: "leader" | "follower";
    circumstance: (typeof circumstances)[number];
    seconds: number;
    /** Whether the fault had to be lifted with no write since, so that `seconds` is only a lower bound. */
    gaveUp: boolean;
}

function cellOf(measurements: Measurement[]) {
    const sorted = measurements.toSorted((a, b) => a.seconds - b.seconds);
    const show = ({ seconds, gaveUp }: Measurement) => `${gaveUp ? "over " : ""}${seconds.toFixed(1)} s`;
    if (sorted.length < 2) return sorted.map(show).join();
    return `${show(sorted[0])} to ${show(sorted.at(-1))} (${sorted.length} times)`;
}

/** The time to the next write, with a row for each kind of fault and victim. */
export function tableOf(measurements: Measurement[]): Record<string, Record<string, string>> {
    const titleOf = ({ fault, victim }: Measurement) => (victim ? `${fault}, ${victim}` : fault);
    const rowOf = (title: string) =>
        circumstances
            .map((name) => [name, cellOf(measurements.filter((m) => titleOf(m) === title && m.circumstance === name))])
            .filter(([, cell]) => cell !== "");
    const titles = [...new Set(measurements.map(titleOf))].sort();
    return Object.fromEntries(titles.map((title) => [title, Object.fromEntries(rowOf(title))]));
}
