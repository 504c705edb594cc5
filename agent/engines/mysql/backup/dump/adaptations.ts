/** The names, or the first few of many. */
export function someOf(names: string[], mostNamed = 8): string {
    const more = names.length > mostNamed ? ` and ${names.length - mostNamed} more` : "";
    return names.slice(0, mostNamed).join(", ") + more;
}

/** What a load changed or left out, for the update to list. */
export class Adaptations {
    private readonly subjects = new Map<string, Set<string>>();

    add(change: string, subject: string): void {
        this.subjects.set(change, (this.subjects.get(change) ?? new Set<string>()).add(subject));
    }

    get lines(): string[] {
        return [...this.subjects].map(([change, subjects]) => `${change}: ${someOf([...subjects])}.`);
    }
}
