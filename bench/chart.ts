// The chart of docs/performance.md: each figure as a share of what its target allows.
import { type Figure, isMet, median, ratioOf, short } from "./figures";

const [labelWidth, barWidth, rowHeight, top] = [400, 220, 22, 44];
const widest = 2;

function shareOf(figure: Figure): number {
    const { most, ratio, leastRatio } = figure.target ?? {};
    if (leastRatio) return leastRatio / ratioOf(figure);
    return ratio ? ratioOf(figure) / ratio : median(figure.quorate) / (most || 1);
}

export function chartOf(all: Figure[]): string {
    const figures = all.filter(({ target }) => target);
    const [width, height, limit] = [
        labelWidth + barWidth * widest + 70,
        top + figures.length * rowHeight + 12,
        labelWidth + barWidth,
    ];
    const rows = figures.flatMap((figure, index) => {
        const [y, length] = [top + index * rowHeight, Math.round(Math.min(shareOf(figure), widest) * barWidth)];
        return [
            `<text x="${labelWidth - 8}" y="${y + 12}" text-anchor="end">${figure.name}</text>`,
            `<rect x="${labelWidth}" y="${y}" width="${length}" height="15" fill="${isMet(figure) ? "#4878a8" : "#d9622b"}"/>`,
            `<text x="${Math.max(labelWidth + length, limit) + 6}" y="${y + 12}">${short(Math.round(shareOf(figure) * 100))}%</text>`,
        ];
    });
    return [
        `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="13">`,
        `<rect width="${width}" height="${height}" fill="white"/>`,
        `<text x="${limit}" y="24" text-anchor="middle" font-weight="bold">Share of the target that is used (shorter is better)</text>`,
        ...rows,
        `<line x1="${limit}" y1="${top - 8}" x2="${limit}" y2="${height - 8}" stroke="black" stroke-dasharray="4 3"/>`,
        "</svg>\n",
    ].join("\n");
}
