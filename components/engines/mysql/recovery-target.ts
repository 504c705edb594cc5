import type { Rule } from "../../lib/validation/rules";

/** The target of a point-in-time recovery (PITR): a time, a GTID or "latest". */
export const recoveryTargetRule: Rule = (value, path, problems) => {
    const text = String(value).trim().toLowerCase();
    if (/^(latest|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}:[1-9]\d*)$/.test(text)) return text;
    // Pulumi rewrites an unquoted YAML time to this form, in which one that had no zone looks like one in UTC.
    if (/^\d{4}-\d\d-\d\d [\d:.]+ [+-]\d{4} \S+$/.test(text)) {
        const fix = 'YAML has rewritten it. Put it in quotes, with its zone, as in "2030-01-31T14:05:00Z".';
        return problems.add(path, value, fix);
    }
    const [, day = "", time, zone] =
        /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:?\d\d)$/.exec(text) ?? [];
    const moment = Date.parse(`${day}T${time}${zone?.replace(/z|utc/, "Z")}`);
    // Date would take 30 February for a day in March.
    if (!Number.isNaN(moment) && new Date(day).toISOString().startsWith(day)) return new Date(moment).toISOString();
    return problems.add(
        path,
        value,
        'Give a time with its zone, such as 2030-01-31T14:05:00Z, or one GTID, or "latest".',
    );
};
