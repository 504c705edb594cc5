// Prometheus's text format.

export interface Sample {
    name: string;
    labels?: Record<string, string>;
    /** A sample whose value is no number is left out. */
    value: number | boolean;
}

const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;

export function exposition(samples: Sample[]): string {
    const lines = samples
        .filter(({ value }) => !Number.isNaN(value))
        // The lines of one metric must stand together.
        .toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name))
        .map(({ name, labels = {}, value }) => {
            const pairs = Object.entries(labels).map(([label, text]) => `${label}=${quoted(text)}`);
            return `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${Number(value)}\n`;
        });
    return lines.join("");
}

export function valuesOf(metrics: string, name: string): number[] {
    return [...metrics.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)$`, "gm"))].map((match) => Number(match[1]));
}
