function editDistance(a: string, b: string): number {
    let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
    for (let i = 1; i <= a.length; i++) {
        const row = [i];
        for (let j = 1; j <= b.length; j++) {
            const substitution = (previous[j - 1] ?? 0) + Number(a[i - 1] !== b[j - 1]);
            row.push(Math.min(substitution, (previous[j] ?? 0) + 1, (row[j - 1] ?? 0) + 1));
        }
        previous = row;
    }
    return previous[b.length] ?? 0;
}

/** The one of the `known` names that `name` may be a slip for. */
export function nearest(name: string, known: string[]): string | undefined {
    const typed = name.slice(0, 100).toLowerCase();
    const [best] = known
        .map((candidate) => ({ candidate, distance: editDistance(typed, candidate.toLowerCase()) }))
        .toSorted((a, b) => a.distance - b.distance);
    return best && best.distance <= Math.max(2, typed.length / 3) ? best.candidate : undefined;
}

/** What to tell someone who wrote `name` where only the `known` names exist. */
export function suggestion(name: string, known: string[]): string {
    const close = nearest(name, known);
    return close === undefined ? `Use one of: ${known.join(", ")}.` : `Did you mean ${close}?`;
}
