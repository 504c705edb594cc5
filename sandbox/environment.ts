import { delimiter } from "node:path";
import { state } from "./paths";
import { userHasPulumi, userPath } from "./pulumi/toolchain";

/** The variables with which `kubectl` and `pulumi` work on the sandbox, to add to `process.env`. */
export function sandboxEnvironment(): Record<string, string> {
    return {
        KUBECONFIG: state.kubeconfig,
        PATH: [state.bin, ...userPath()].join(delimiter),
        PULUMI_BACKEND_URL: `file://${state.pulumiBackend}`,
        PULUMI_CONFIG_PASSPHRASE: "sandbox",
        PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
        PULUMI_NODEJS_TRANSPILE_ONLY: "true",
        PULUMI_SKIP_UPDATE_CHECK: "true",
        // The user's own Pulumi keeps its home, where its plugins are, and may download more.
        ...(!userHasPulumi() && {
            PULUMI_HOME: state.pulumiHome,
            PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
        }),
    };
}

/** Takes out what `npm run` adds to PATH, which should not end up in the user's shell. */
export function withoutNpmFolders(path: string): string {
    return path
        .split(delimiter)
        .filter((directory) => !/\/(node_modules\/\.bin|node-gyp-bin)$/.test(directory))
        .join(delimiter);
}

export function shellExports(environment: Readonly<Record<string, string>>): string {
    return Object.entries(environment)
        .map(([name, value]) => `export ${name}='${value.replaceAll("'", `'\\''`)}'\n`)
        .join("");
}
