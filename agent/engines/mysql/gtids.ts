type Interval = [first: number, last: number];

/** The intervals of each source, merged. A source is a server or group UUID, perhaps with a tag. */
function parse(set: string): Map<string, Interval[]> {
    const sources = new Map<string, Interval[]>();
    for (const part of set.toLowerCase().split(",")) {
        const [uuid = "", ...items] = part.trim().split(":");
        let source = uuid;
        for (const item of items) {
            const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(item) ?? [];
            if (first === undefined) source = `${uuid}:${item}`;
            else sources.set(source, [...(sources.get(source) ?? []), [Number(first), Number(last)]]);
        }
    }
    return new Map([...sources].map(([source, intervals]) => [source, merge(intervals)]));
}

function merge(intervals: Interval[]): Interval[] {
    const merged: Interval[] = [];
    for (const [first, last] of intervals.toSorted(([a], [b]) => a - b)) {
        const previous = merged.at(-1);
        if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
        else merged.push([first, last]);
    }
    return merged;
}

export function containsAll(set: string, other: string): boolean {
    const own = parse(set);
    return [...parse(other)].every(([source, intervals]) =>
        intervals.every(([first, last]) => own.get(source)?.some(([from, to]) => from <= first && last <= to)),
    );
}

/** The same set on one line, with each source once. Sets that are joined by a comma give their union. */
export function compact(set: string): string {
    const text = ([first, last]: Interval): string => (first === last ? `${first}` : `${first}-${last}`);
    return [...parse(set)].map(([source, intervals]) => [source, ...intervals.map(text)].join(":")).join(",");
}

export function countOf(set: string): number {
    return [...parse(set).values()].flat().reduce((sum, [first, last]) => sum + last - first + 1, 0);
}

function without(intervals: Interval[], [from, to]: Interval): Interval[] {
    const sides = intervals.flatMap(([first, last]): Interval[] => [
        [first, Math.min(last, from - 1)],
        [Math.max(first, to + 1), last],
    ]);
    return sides.filter(([first, last]) => first <= last);
}

/** The GTIDs of `set` that `other` lacks. */
export function subtract(set: string, other: string): string {
    const others = parse(other);
    const parts = [...parse(set)].flatMap(([source, intervals]) =>
        (others.get(source) ?? []).reduce(without, intervals).map(([first, last]) => `${source}:${first}-${last}`),
    );
    return compact(parts.join(","));
}
