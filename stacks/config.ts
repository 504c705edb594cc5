import * as pulumi from "@pulumi/pulumi";

/** A key with nothing under it asks for the component with its defaults. */
function argumentsOf(config: pulumi.Config, section: string): object {
    let value: unknown;
    try {
        value = JSON.parse(config.get(section) || "null") ?? {};
    } catch {
        // Reported below, without the text, which may hold a password.
    }
    if (typeof value !== "object" || Array.isArray(value)) {
        throw new pulumi.RunError(
            `The stack's config has a list or a single value for ${section}. Put its arguments below it, one "key: value" a line.`,
        );
    }
    const { namespace, ...others } = value as { namespace?: unknown };
    // An empty one must not take the place of the stack's own.
    return namespace === undefined || namespace === null || namespace === "" ? others : { namespace, ...others };
}

/** Refuses keys that the program would otherwise ignore, since a misspelt one would delete its component. */
export function readConfig(sections: string[]): { namespace: string; sections: Map<string, object> } {
    const config = new pulumi.Config();
    const known = ["namespace", ...sections];
    const keys = Object.keys(pulumi.runtime.allConfig());
    const stray = keys.find((key) => !key.startsWith(`${config.name}:`) && sections.includes(key.split(":")[1] ?? ""));
    if (stray) {
        throw new pulumi.RunError(
            `The stack's config has ${stray}. Did you mean ${config.name}:${stray.split(":")[1]}?`,
        );
    }
    const given = keys
        .filter((key) => key.startsWith(`${config.name}:`))
        .map((key) => key.slice(config.name.length + 1));
    const unknown = given.filter((key) => !known.includes(key));
    if (unknown.length > 0) {
        throw new pulumi.RunError(`The stack's config has ${unknown.join(", ")}. Use only: ${known.join(", ")}.`);
    }
    const chosen = sections.filter((section) => given.includes(section));
    if (chosen.length === 0) {
        throw new pulumi.RunError(
            `The stack's config asks for no component. Under config, add one of: ${sections.join(", ")}.`,
        );
    }
    return {
        namespace: config.get("namespace")?.trim() || `quorate-${pulumi.getStack()}`,
        sections: new Map(chosen.map((section) => [section, argumentsOf(config, section)])),
    };
}
