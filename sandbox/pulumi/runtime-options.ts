export interface RuntimeSettings {
    readonly nodeArguments: string[];
    readonly environment: Record<string, string>;
}

function splitArguments(text: string): string[] {
    const words = text.match(/(?:[^\s"']+|"[^"]*"|'[^']*')+/g) ?? [];
    return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Translates `runtime.options` of a `Pulumi.yaml` for the SDK, which reads `tsconfig` from the program's folder. */
export function runtimeSettings({
    typescript,
    tsconfig,
    nodeargs,
}: Readonly<Record<string, unknown>>): RuntimeSettings {
    return {
        nodeArguments: typeof nodeargs === "string" ? splitArguments(nodeargs) : [],
        environment: {
            PULUMI_NODEJS_TYPESCRIPT: String(typescript !== false),
            ...(typeof tsconfig === "string" && { PULUMI_NODEJS_TSCONFIG_PATH: tsconfig }),
        },
    };
}
