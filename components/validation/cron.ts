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
const shorthands = ["@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually"];

function fits(item: string, { least, most, words }: (typeof fields)[number]): boolean {
    const [whole, from, to = from] = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(item) ?? [];
    if (from === undefined || to === undefined) return whole !== undefined;
    const valueOf = (text: string): number => (/^\d+$/.test(text) ? Number(text) : words.indexOf(text) + least);
    return least <= valueOf(from) && valueOf(from) <= valueOf(to) && valueOf(to) <= most;
}

export const cronLine: Rule = (value, path, problems) => {
    const parts = String(value).trim().toLowerCase().split(/\s+/);
    const line = parts.join(" ");
    if (shorthands.includes(line)) return line;
    if (parts.length !== fields.length) {
        const seconds = parts.length === 6 ? " There is none for seconds." : "";
        return problems.add(path, value, `Give five fields, from minute to weekday, as in "0 3 * * *".${seconds}`);
    }
    const wrong = fields.find((field, index) => !parts[index]?.split(",").every((item) => fits(item, field)));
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
