// Keeps secrets out of a report. It reads no Secret, so this is about what users put elsewhere, and what servers quote.
import { annotations } from "../agent/contract/metadata";

const hidden = "(hidden)";
const secretName = /pass|pwd|secret|token|key$|credential|init_connect/i;
/** A shorter value would be found in every log. */
const leastLength = 6;

const patterns: [RegExp, string][] = [
    [/-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?-----END [A-Z ]*PRIVATE KEY-----/g, hidden],
    [/(\w+:\/\/)[^\s/"]*@/g, `$1${hidden}@`],
    // A password may hold quotes, so the rest of the line goes.
    [
        /\b(IDENTIFIED\s+(?:WITH\s+\S+\s+)?(?:BY|AS)|(?:\w+_)?PASSWORD(?:\s+FOR\s+\S+)?\s*[=(])(?=\s*\\*['"]|\s*0x).*/gi,
        `$1 ${hidden}`,
    ],
];

type Json = string | number | boolean | null | undefined | Json[] | { [key: string]: Json };
type JsonObject = Record<string, Json>;

const isObject = (value: Json): value is JsonObject =>
    typeof value === "object" && value !== null && !Array.isArray(value);
const mapValues = (object: JsonObject, map: (value: Json, key: string) => Json): JsonObject =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

export class Redactor {
    /** Values that were hidden in an object, and that a log may repeat. */
    private readonly values = new Set<string>();

    /** `servers` are the names of the containers, besides the agent's, that are Quorate's own. */
    constructor(private readonly servers: string[]) {}

    isOwn({ name, env }: { name?: Json; env?: unknown }): boolean {
        const variables = (env ?? []) as { name: string }[];
        return (
            this.servers.some((server) => server === name) || variables.some((each) => each.name === "QUORATE_CLUSTER")
        );
    }

    /** Call it for every object before any `text`. */
    object(object: object): unknown {
        return this.walk(object as Json, "");
    }

    text(content: string): string {
        // The sidecar prints MySQL's slow and general query logs, which hold the users' statements.
        let result = content.replace(/^(\S+ )?(slow|general): .*\n?/gm, "");
        for (const value of this.values) result = result.replaceAll(value, hidden);
        return patterns.reduce((sofar, [pattern, replacement]) => sofar.replace(pattern, replacement), result);
    }

    /** Applies `text` to each string, so that the result stays JSON. */
    json(value: unknown): string {
        return JSON.stringify(value, (_key, each: unknown) => (typeof each === "string" ? this.text(each) : each), 2);
    }

    private hide(value: Json, remember = true): Json {
        if (typeof value !== "string") return value;
        if (remember && value.length >= leastLength) this.values.add(value);
        return hidden;
    }

    private walk(value: Json, key: string): Json {
        if (["managedFields", "volumeAttributes", "options"].includes(key)) return undefined;
        if (Array.isArray(value)) return value.map((each) => this.walk(each, `${key}[]`));
        if (!isObject(value)) return value;
        if (key === "annotations") return mapValues(value, (text, name) => this.annotation(name, text));
        if (key === "settings" || key === "config")
            return mapValues(value, (each, name) =>
                secretName.test(name) && !/^(ON|OFF|\d{1,3})$/.test(`${each as string}`) ? this.hide(each) : each,
            );
        const { name, image, resources, value: text } = value;
        if (key === "env[]" && typeof name === "string" && !name.startsWith("QUORATE_"))
            return { ...value, value: this.hide(text, secretName.test(name)) };
        if (/^(init|ephemeral)?containers\[\]$/i.test(key) && !this.isOwn(value)) return { name, image, resources };
        // A container that failed leaves the end of its log here.
        if (/containerStatuses\[\]$/i.test(key) && !["prepare", "agent", ...this.servers].includes(name as string))
            return JSON.parse(
                JSON.stringify(value, (field, each: Json) => (field === "message" ? undefined : each)),
            ) as Json;
        return mapValues(value, (each, field) => this.walk(each, field));
    }

    private annotation(name: string, text: Json): Json {
        if (name === annotations.spec) return this.walk(JSON.parse(text as string) as Json, "");
        return name.startsWith("quorate/") ? text : this.hide(text, secretName.test(name));
    }
}
