// Rules that check an argument and return it in its clean form. They also take what stack config turns values into.
import * as pulumi from "@pulumi/pulumi";
import { suggestion } from "./nearest";
import type { Problems } from "./problems";

export type Rule = (value: unknown, path: string, problems: Problems) => unknown;

function isDeferred(value: unknown): boolean {
    return pulumi.Output.isInstance(value) || value instanceof Promise;
}

/** The value if it is known already. Checks that need it run again once every Output has resolved. */
export function known<T>(value: pulumi.Input<T> | undefined): T | undefined {
    return isDeferred(value) ? undefined : (value as T | undefined);
}

const mayBeDeferred = new WeakSet<Rule>();
const mandatory = new WeakSet<Rule>();

/** Lets the value be an Output, which is then checked once it is known. */
export function input(rule: Rule): Rule {
    const lenient: Rule = (value, path, problems) => rule(value, path, problems);
    mayBeDeferred.add(lenient);
    return lenient;
}

export function required(rule: Rule): Rule {
    const strict: Rule = (value, path, problems) => check(rule, value, path, problems);
    mayBeDeferred.add(strict);
    mandatory.add(strict);
    return strict;
}

export function check(rule: Rule, value: unknown, path: string, problems: Problems): unknown {
    if (!isDeferred(value)) return rule(value, path, problems);
    if (mayBeDeferred.has(rule)) return value;
    return problems.add(path, value, "It decides which resources exist, so give a plain value.");
}

const isBlank = (value: unknown): boolean => value === undefined || value === null || value === "";

function isPlainObject(value: unknown): value is Record<string, unknown> {
    return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function childPath(path: string, key: string): string {
    if (!/^[A-Za-z_][\w-]*$/.test(key)) return `${path}[${JSON.stringify(key.slice(0, 80))}]`;
    return path ? `${path}.${key}` : key;
}

export type Fields<T> = { [K in keyof T]-?: Rule };

/** An object with these fields and no others. A field left empty, as YAML allows, counts as left out. */
export function object<T>(fields: Fields<T>): Rule {
    const rules = new Map(Object.entries<Rule>(fields));
    return (value, path, problems) => {
        if (!isPlainObject(value)) {
            const fix = `Give an object with any of: ${[...rules.keys()].join(", ")}.`;
            // The likeliest wrong value where a user belongs is that user's password, and SQL may hold one too.
            return rules.has("password") || rules.has("statements")
                ? problems.say(`${path} is not an object. ${fix}`)
                : problems.add(path || "args", value, fix);
        }
        const clean: Record<string, unknown> = {};
        for (const [key, field] of Object.entries(value)) {
            const rule = rules.get(key);
            if (!rule && field !== undefined) {
                problems.say(`${childPath(path, key)} is not an argument. ${suggestion(key, [...rules.keys()])}`);
            }
            // An empty password is more likely an unset variable than a wish for a generated one.
            const blank = isBlank(field) && !(/password$/i.test(key) && field === "");
            const result = rule && !blank ? check(rule, field, childPath(path, key), problems) : undefined;
            if (result !== undefined) clean[key] = result;
        }
        for (const [key, rule] of rules) {
            if (mandatory.has(rule) && isBlank(value[key]))
                problems.add(childPath(path, key), undefined, "It is required.");
        }
        return clean;
    };
}

export function list(item: Rule, limit = 1000): Rule {
    return (value, path, problems) => {
        if (!Array.isArray(value)) return problems.add(path, value, "Give a list.");
        if (value.length > limit) return problems.say(`${path} has ${value.length} entries. Give at most ${limit}.`);
        return value
            .map((entry, index) => check(item, entry, `${path}[${index}]`, problems))
            .filter((entry) => entry !== undefined);
    };
}

/** A list in which an entry that is given twice counts once. */
export function set(item: Rule, limit?: number): Rule {
    const entries = list(item, limit);
    return (value, path, problems) => {
        const clean = entries(value, path, problems) as unknown[] | undefined;
        return clean && [...new Set(clean)];
    };
}

/** `key` may respell a key, and `entry` may depend on it. */
export function map(key: Rule, entry: (key: string) => Rule, limit = 1000): Rule {
    return (value, path, problems) => {
        if (!isPlainObject(value)) return problems.add(path, value, "Give a map from names to values.");
        const entries = Object.entries(value).filter(([, field]) => field !== undefined);
        if (entries.length > limit)
            return problems.say(`${path} has ${entries.length} entries. Give at most ${limit}.`);
        const clean = new Map<string, unknown>();
        for (const [given, field] of entries) {
            const name = key(given, `A key of ${path}`, problems) as string | undefined;
            if (name === undefined) continue;
            if (clean.has(name)) problems.say(`${path} has ${name} twice, in different spellings. Keep one.`);
            const result = check(entry(name), field, childPath(path, given), problems);
            if (result !== undefined) clean.set(name, result);
        }
        return Object.fromEntries(clean);
    };
}

/** For an entry of a map that YAML lets one leave empty, as in `app:`. */
export function orEmpty(rule: Rule): Rule {
    return (value, path, problems) => rule(isBlank(value) ? {} : value, path, problems);
}

/** Text. A number or boolean that YAML made of it is turned back. */
export const text: Rule = (value, path, problems) =>
    typeof value === "string" || typeof value === "number" || typeof value === "boolean"
        ? String(value)
        : problems.add(path, value, "Give a string.");

export function matching(pattern: RegExp, fix: string): Rule {
    return (value, path, problems) => {
        const clean = text(value, path, problems) as string | undefined;
        return clean === undefined || pattern.test(clean) ? clean : problems.add(path, value, fix);
    };
}

export function oneOf(choices: readonly string[]): Rule {
    return (value, path, problems) =>
        choices.includes(value as string) ? value : problems.add(path, value, suggestion(String(value), [...choices]));
}

export const boolean: Rule = (value, path, problems) => {
    const word = typeof value === "string" || typeof value === "boolean" ? String(value).trim().toLowerCase() : "";
    if (["true", "yes", "on"].includes(word)) return true;
    return ["false", "no", "off"].includes(word) ? false : problems.add(path, value, "Give true or false.");
};

export function integer(least: number, most: number, fix = `Give a whole number from ${least} to ${most}.`): Rule {
    return (value, path, problems) => {
        const number = typeof value === "string" && /^\s*-?\d+\s*$/.test(value) ? Number(value) : value;
        const fits = typeof number === "number" && Number.isInteger(number) && number >= least && number <= most;
        return fits ? number : problems.add(path, value, fix);
    };
}

/** A Kubernetes object that is handed on as it is, for the API server to check. */
export const passedThrough: Rule = input((value, path, problems) =>
    isPlainObject(value) ? value : problems.add(path, value, "Give an object, as in a Kubernetes manifest."),
);
