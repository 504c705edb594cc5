// Which scenarios a run takes when it is not told.
import { type Entry, fileOf } from "../catalog";

/**
 * Sums of the scenarios' `seconds`. Two run side by side, so a run takes about half the total, which leaves the other
 * checks their time. The total must hold the scenarios of every run and the two longest others.
 */
export const budget = { total: 2870, rotation: 600 };

export interface Change {
    /** The paths that changed, the most recently changed first. */
    files: string[];
    /** How many commits the history has. */
    commitCount: number;
}

export interface Choice {
    /** The reason for each scenario that runs. */
    chosen: Map<string, string>;
    /** Those that the change calls for, but that the time does not allow. */
    noRoom: string[];
}

/** Groups the scenarios that are not in every run. A group fits `seconds`, or is a single longer scenario. */
export function rotationGroups(catalog: Record<string, Entry>, seconds: number): string[][] {
    const groups: { names: string[]; seconds: number }[] = [];
    const others = Object.entries(catalog).filter(([, { covers }]) => covers !== "everything");
    for (const [name, entry] of others.toSorted(([, a], [, b]) => b.seconds - a.seconds)) {
        let group = groups.find((candidate) => candidate.seconds + entry.seconds <= seconds);
        if (!group) groups.push((group = { names: [], seconds: 0 }));
        group.names.push(name);
        group.seconds += entry.seconds;
    }
    return groups.map(({ names }) => names);
}

export function choose(catalog: Record<string, Entry>, { files, commitCount }: Change, limits = budget): Choice {
    const entries = Object.entries(catalog);
    const chosen = new Map(
        entries.filter(([, { covers }]) => covers === "everything").map(([name]) => [name, "in every run"]),
    );
    // The rotation comes before the change, so that large changes cannot keep a scenario out for good.
    const groups = rotationGroups(catalog, limits.rotation);
    const turn = commitCount % groups.length;
    for (const name of groups[turn]) chosen.set(name, `in rotation, group ${turn + 1} of ${groups.length}`);

    const noRoom = new Set<string>();
    for (const file of files) {
        for (const [name, { covers, seconds }] of entries) {
            if (chosen.has(name) || ![fileOf(name), ...covers].some((start) => file.startsWith(start))) continue;
            const spent = [...chosen.keys()].reduce((sum, other) => sum + catalog[other].seconds, 0);
            if (spent + seconds <= limits.total) chosen.set(name, `covers ${file}`);
            else noRoom.add(name);
        }
    }
    return { chosen, noRoom: [...noRoom] };
}
