import { delimiter } from "node:path";
import { state } from "./paths";
import { userHasPulumi, userPath } from "./pulumi/toolchain";

const PULUMI_SETTINGS = {
    PULUMI_CONFIG_PASSPHRASE: "sandbox",
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    PULUMI_NODEJS_TRANSPILE_ONLY: "true",
    PULUMI_SKIP_UPDATE_CHECK: "true",
};

/** Set by `test:cluster --context`: a kubeconfig that holds only the context that the user named. */
export const contextKubeconfig = process.env.QUORATE_TEST_KUBECONFIG;

/** The variables with which `kubectl` and `pulumi` work on the cluster under test: the user's own, or the sandbox. */
export function testEnvironment(): Record<string, string> {
    return contextKubeconfig ? { ...PULUMI_SETTINGS, KUBECONFIG: contextKubeconfig } : sandboxEnvironment();
}

/** The variables with which `kubectl` and `pulumi` work on the sandbox, to add to `process.env`. */
export function sandboxEnvironment(): Record<string, string> {
    return {
        KUBECONFIG: state.kubeconfig,
        PATH: [state.bin, ...userPath()].join(delimiter),
        PULUMI_BACKEND_URL: `file://${state.pulumiBackend}`,
        ...PULUMI_SETTINGS,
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
