import { type Figure, median } from "./figures";

/** How far the last third of a soak may be above the one before. Steady growth from nothing would give 1.67. */
const tolerance = 1.1;

/**
 * Whether something has stopped growing. `readings` has a series for each member, taken at even intervals. The first
 * third is left for caches and logs to fill. The member that grew most is judged, since a leak may be the leader's alone.
 */
export function levelOf(name: string, unit: string, readings: number[][]): Figure {
    const thirds = readings.map((series) => {
        const length = Math.floor(series.length / 3);
        if (length === 0) throw new Error(`${name}: ${series.length} readings are too few to compare.`);
        return { middle: median(series.slice(-2 * length, -length)), last: median(series.slice(-length)) };
    });
    const { middle, last } = thirds.reduce((a, b) => (b.last / b.middle > a.last / a.middle ? b : a));
    return {
        name,
        unit,
        quorate: [last],
        baseline: { name: "middle third", values: [middle] },
        target: { ratio: tolerance },
    };
}
