/** One number, measured several times, beside its baseline from the same run. */
export interface Figure {
    name: string;
    unit: string;
    quorate: number[];
    baseline: { name: string; values: number[] };
    /** The most that the median may be, by itself or as a multiple of the baseline's, and the least multiple. */
    target?: { most?: number; ratio?: number; leastRatio?: number };
}

export function median(values: number[]): number {
    const sorted = values.toSorted((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const ratioOf = ({ quorate, baseline }: Figure): number => median(quorate) / median(baseline.values);

export function isMet(figure: Figure): boolean | undefined {
    const { most, ratio, leastRatio } = figure.target ?? {};
    if (!figure.target) return undefined;
    return (
        (most === undefined || median(figure.quorate) <= most) &&
        (ratio === undefined || ratioOf(figure) <= ratio) &&
        (leastRatio === undefined || ratioOf(figure) >= leastRatio)
    );
}

export const short = (value: number): string => String(Number(value.toPrecision(3)));

function spread(values: number[], unit: string): string {
    const range = values.length > 1 ? ` (${short(Math.min(...values))}–${short(Math.max(...values))})` : "";
    return `${short(median(values))}${range} ${unit}`.trim();
}

export function tableOf(figures: Figure[]): string {
    const rows = figures.map((figure) => {
        const { name, unit, quorate, baseline, target } = figure;
        const limits = [
            target?.most !== undefined && `${target.most} ${unit}`.trim(),
            target?.ratio && `${target.ratio} ×`,
            target?.leastRatio && `at least ${target.leastRatio} ×`,
        ];
        const verdict = target ? `${limits.filter(Boolean).join(", ")}: ${isMet(figure) ? "met" : "MISSED"}` : "";
        const ratio = Number.isFinite(ratioOf(figure)) ? short(ratioOf(figure)) : "";
        return [name, spread(quorate, unit), `${baseline.name}: ${spread(baseline.values, unit)}`, ratio, verdict];
    });
    const header = ["Measure", "Quorate", "Baseline", "Ratio", "Target"];
    const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)));
    const line = (row: string[]): string =>
        `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`;
    return [header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n");
}
