import * as pulumi from "@pulumi/pulumi";

/** Refuses keys that the program would otherwise ignore, since a misspelt one would delete its component. */
export function readConfig(sections: string[]): { namespace: string; sections: Map<string, object> } {
    const config = new pulumi.Config();
    const known = ["namespace", ...sections];
    const given = Object.keys(pulumi.runtime.allConfig())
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
    // A key with nothing under it asks for the component with its defaults.
    const argumentsOf = (section: string): object => (config.get(section) ? config.requireObject<object>(section) : {});
    return {
        namespace: config.get("namespace")?.trim() || `quorate-${pulumi.getStack()}`,
        sections: new Map(chosen.map((section) => [section, argumentsOf(section)])),
    };
}
