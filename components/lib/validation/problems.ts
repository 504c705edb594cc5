import * as pulumi from "@pulumi/pulumi";

const longestShownValue = 80;

function show(value: unknown): string {
    if (pulumi.Output.isInstance(value) || value instanceof Promise) return "an Output";
    if (value === undefined) return "missing";
    if (typeof value === "number" || typeof value === "bigint") return String(value);
    // An Output nested in the value would print a page of advice in place of itself.
    const text = JSON.stringify(value, function (this: Record<string, unknown>, key, nested: unknown) {
        if (/password$/i.test(key)) return "(hidden)";
        return pulumi.Output.isInstance(this[key]) ? "(an Output)" : nested;
    }) as string | undefined;
    if (text === undefined) return `a ${typeof value}`;
    // A URL's password may hold a slash, as an S3 key does.
    const safe = text.replace(/:\/\/[^\s"]*@/g, "://(hidden)@");
    return safe.length > longestShownValue ? `${safe.slice(0, longestShownValue)}...` : safe;
}

const mistakes = new Map<string, pulumi.RunError>();

/**
 * An error that Pulumi prints once, as it is written. For an ordinary error thrown in `apply`, it prints the stack,
 * and a prefix for each resource that used the Output.
 */
export function mistake(message: string): pulumi.RunError {
    const fixed = { get: () => message, set: () => {} };
    const error =
        mistakes.get(message) ??
        Object.defineProperties(new pulumi.RunError(message), { stack: fixed, message: fixed });
    mistakes.set(message, error);
    return error;
}

/** Gathers a component's mistakes, so that the user sees all of them in one run. */
export class Problems {
    private readonly lines: string[] = [];

    constructor(private readonly subject: string) {}

    /** Records a mistake. It returns undefined, so that later checks see the argument as left out. */
    add(path: string, value: unknown, fix: string): undefined {
        return this.say(`${path} is ${show(value)}. ${fix}`);
    }

    /** For a mistake that has no value to show, or whose value is secret. */
    say(line: string): undefined {
        this.lines.push(line);
        return undefined;
    }

    /** Whether one of the arguments has been reported, so that its absence is no further mistake. */
    concerns(...paths: string[]): boolean {
        return this.lines.some((line) => paths.some((path) => line.startsWith(path)));
    }

    throwIfAny(): void {
        if (this.lines.length === 0) return;
        const count = this.lines.length === 1 ? "a mistake" : `${this.lines.length} mistakes`;
        throw mistake([`${this.subject} has ${count}:`, ...this.lines.map((line) => `  - ${line}`)].join("\n"));
    }
}
