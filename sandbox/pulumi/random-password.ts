// The documented rules of `random.RandomPassword`.
import { randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";

export type Properties = Readonly<Record<string, unknown>>;

export interface Problem {
    readonly property: string;
    readonly reason: string;
}

const CHARACTER_CLASSES = [
    { enabled: "upper", minimum: "minUpper", characters: "ABCDEFGHIJKLMNOPQRSTUVWXYZ" },
    { enabled: "lower", minimum: "minLower", characters: "abcdefghijklmnopqrstuvwxyz" },
    { enabled: "numeric", minimum: "minNumeric", characters: "0123456789" },
    { enabled: "special", minimum: "minSpecial", characters: "!@#$%&*()-_=+[]{}<>:?" },
] as const;

const DEFAULTS = { upper: true, lower: true, special: true, minUpper: 0, minLower: 0, minNumeric: 0, minSpecial: 0 };
const ARGUMENTS = ["length", "keepers", "overrideSpecial", "number", "numeric", ...Object.keys(DEFAULTS)];

/** `number` is the deprecated name of `numeric`, and each follows the other. */
export function withDefaults(inputs: Properties): Properties {
    const given = Object.fromEntries(Object.entries(inputs).filter(([, value]) => value !== null));
    const numeric = given.numeric ?? given.number ?? true;
    return { ...DEFAULTS, ...given, numeric, number: numeric };
}

/** Passes over values that a preview does not know yet, which arrive as strings. */
export function findProblems(args: Properties): Problem[] {
    const problems = Object.keys(args)
        .filter((name) => !ARGUMENTS.includes(name) && !name.startsWith("__"))
        .map((property) => ({ property, reason: "is not an argument of RandomPassword" }));
    const minimums = CHARACTER_CLASSES.map(({ minimum }) => args[minimum]).filter((value) => typeof value === "number");
    const shortest = Math.max(
        1,
        minimums.reduce((sum, value) => sum + value, 0),
    );
    if (args.length === undefined) {
        problems.push({ property: "length", reason: "is required" });
    } else if (typeof args.length === "number" && !(Number.isInteger(args.length) && args.length >= shortest)) {
        problems.push({ property: "length", reason: `must be a whole number of at least ${shortest}` });
    }
    if (CHARACTER_CLASSES.every(({ enabled }) => args[enabled] === false)) {
        problems.push({
            property: "numeric",
            reason: "at least one of upper, lower, numeric and special must be true",
        });
    }
    return problems;
}

/** Any of these replaces the password: nothing is updated in place. */
export function changedArguments(before: Properties, after: Properties): string[] {
    return ARGUMENTS.filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

function pick(characters: string, count: number): string[] {
    return Array.from({ length: count }, () => characters.charAt(randomInt(characters.length)));
}

export function generatePassword(args: Properties): string {
    const override = typeof args.overrideSpecial === "string" ? args.overrideSpecial : "";
    const classes = CHARACTER_CLASSES.map((kind) =>
        kind.enabled === "special" && override !== "" ? { ...kind, characters: override } : kind,
    );
    const allowed = classes.flatMap(({ enabled, characters }) => (args[enabled] ? [characters] : [])).join("");
    const required = classes.flatMap(({ minimum, characters }) => pick(characters, Number(args[minimum])));
    const password = pick(allowed, Number(args.length) - required.length);
    for (const character of required) {
        password.splice(randomInt(password.length + 1), 0, character);
    }
    return password.join("");
}
