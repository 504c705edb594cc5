// Schedules, as a CronJob takes them.
import type { Rule } from "./rules";

const months = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const weekdays = "sun mon tue wed thu fri sat".split(" ");
const fields = [
    { name: "minute", least: 0, most: 59, words: [] as string[] },
    { name: "hour", least: 0, most: 23, words: [] },
    { name: "day", least: 1, most: 31, words: [] },
    { name: "month", least: 1, most: 12, words: months },
    { name: "weekday", least: 0, most: 6, words: weekdays },
];
const shorthands = new Map([
    ["@hourly", "0 * * * *"],
    ["@daily", "0 0 * * *"],
    ["@midnight", "0 0 * * *"],
    ["@weekly", "0 0 * * 0"],
    ["@monthly", "0 0 1 * *"],
    ["@yearly", "0 0 1 1 *"],
    ["@annually", "0 0 1 1 *"],
]);

/** The values that one item of a field stands for, or undefined if it is wrong. */
function valuesOf(item: string, { least, most, words }: (typeof fields)[number]): number[] | undefined {
    const [whole, from, to, step] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/(0*[1-9]\d*))?$/.exec(item) ?? [];
    const valueOf = (text: string): number => (/^\d+$/.test(text) ? Number(text) : words.indexOf(text) + least);
    const first = from === undefined ? least : valueOf(from);
    const last = to === undefined ? (from === undefined || step ? most : first) : valueOf(to);
    if (whole === undefined || first < least || first > last || last > most) return undefined;
    return Array.from(
        { length: Math.floor((last - first) / Number(step ?? 1)) + 1 },
        (_, index) => first + index * Number(step ?? 1),
    );
}

/** The longest time between two runs of a line that `cronLine` has accepted, changes of the clock aside. */
export function longestPauseSeconds(line: string): number {
    const parts = (shorthands.get(line) ?? line).split(" ");
    const [minutes = [], hours = [], days = [], monthsOn = [], weekdaysOn = []] = fields.map((field, index) =>
        (parts[index] ?? "").split(",").flatMap((item) => valuesOf(item, field) ?? []),
    );
    const times = hours.flatMap((hour) => minutes.map((minute) => hour * 3600 + minute * 60)).toSorted((a, b) => a - b);
    // With both a day and a weekday given, either is enough.
    const either = [parts[2], parts[4]].every((part) => !/^[*?]$/.test(part ?? ""));
    // Nine years hold two leap days.
    const dates = Array.from({ length: 9 * 366 }, (_, day) => new Date(day * 86_400_000)).filter((date) => {
        const [onDay, onWeekday] = [days.includes(date.getUTCDate()), weekdaysOn.includes(date.getUTCDay())];
        return monthsOn.includes(date.getUTCMonth() + 1) && (either ? onDay || onWeekday : onDay && onWeekday);
    });
    const widest = (moments: number[]): number =>
        Math.max(0, ...moments.slice(1).map((moment, index) => moment - (moments[index] ?? 0)));
    const betweenDays = widest(dates.map((date) => date.getTime() / 1000)) - (times.at(-1) ?? 0) + (times[0] ?? 0);
    return Math.max(widest(times), betweenDays);
}

export const cronLine: Rule = (value, path, problems) => {
    const parts = String(value).trim().toLowerCase().split(/\s+/);
    const line = parts.join(" ");
    if (shorthands.has(line)) return line;
    if (parts.length !== fields.length) {
        const seconds = parts.length === 6 ? " There is none for seconds." : "";
        return problems.add(path, value, `Give five fields, from minute to weekday, as in "0 3 * * *".${seconds}`);
    }
    const wrong = fields.find((field, index) => !parts[index]?.split(",").every((item) => valuesOf(item, field)));
    if (wrong)
        return problems.add(path, value, `Its ${wrong.name} must be *, or from ${wrong.least} to ${wrong.most}.`);
    const never = /^\S+ \S+ (3[01] (0?2|feb)|31 (0?[469]|11|apr|jun|sep|nov)) [*?]$/.test(line);
    return never ? problems.add(path, value, "That month has no such day. Choose another.") : line;
};

export const timeZone: Rule = (value, path, problems) => {
    try {
        // Intl takes offsets, any case and abbreviations such as PST, and Kubernetes does not.
        const { timeZone: spelling } = new Intl.DateTimeFormat("en", { timeZone: String(value) }).resolvedOptions();
        if (/^[A-Z]/.test(spelling) && spelling.toLowerCase() === String(value).toLowerCase()) return spelling;
        // Another name of the same zone, whose right case Intl does not tell.
        if (/^(GMT|[A-Z]\w+(\/[A-Z][\w+-]*)+)$/.test(String(value))) return value;
    } catch {
        // Reported below.
    }
    return problems.add(path, value, "Give a time zone's name, such as Europe/Berlin.");
};
