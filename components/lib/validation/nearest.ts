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

/** What to tell someone who wrote `name` where only the `known` names exist. */
export function suggestion(name: string, known: string[]): string {
    const typed = name.slice(0, 100).toLowerCase();
    const [best] = known
        .map((candidate) => ({ candidate, distance: editDistance(typed, candidate.toLowerCase()) }))
        .toSorted((a, b) => a.distance - b.distance);
    const close = best && best.distance <= Math.max(2, typed.length / 3);
    return close ? `Did you mean ${best.candidate}?` : `Use one of: ${known.join(", ")}.`;
}
