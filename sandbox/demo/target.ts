// Where the demo deploys: the sandbox, or a cluster of the user's own.
import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { checkContext } from "../context";
import { sandboxEnvironment, shellExports } from "../environment";
import { imageSteps } from "../images/build";
import type { Image } from "../images/names";
import { loadImages, upSteps } from "../lifecycle";
import { cacheDirectory, repository } from "../paths";
import type { Step } from "../support/progress";
import { run } from "../support/run";

export interface Target {
    env: Record<string, string>;
    kubectlFlags: string[];
    /** The flags that choose the stack. */
    pulumiFlags: string[];
    /** A shell command after which `kubectl` and `pulumi` work as they do here. */
    setUp: string;
    stop: string;
    /** What must be done before the deployment. */
    steps: Step[];
    /** What must be built before a pod can have the image, and then the way to put it on the nodes. */
    imageSteps(image: Image): Step[];
    loadImage(image: Image): Promise<void>;
}

export function sandboxTarget(): Target {
    return {
        // Only what the dev stack's own pods run. The clients' images can wait until it serves.
        steps: upSteps({ images: ["pause", "node", "etcd37", "mysql84"] }),
        imageSteps,
        loadImage: (image) => loadImages([image]),
        env: sandboxEnvironment(),
        kubectlFlags: [],
        pulumiFlags: ["--stack", "dev"],
        setUp: 'eval "$(npm run -s sandbox -- env)"',
        stop: "npm run sandbox -- down",
    };
}

/** The dev stack's config for another cluster. It keeps the salt of an earlier run, and never has the sandbox's. */
function configFor(context: string, devConfig: string, earlier: string | undefined): string {
    const document = parseDocument(devConfig);
    const salt = parseDocument(earlier ?? "").get("encryptionsalt");
    document.delete("encryptionsalt");
    if (salt !== undefined) document.set("encryptionsalt", salt);
    document.setIn(["config", "kubernetes:context"], context);
    return document.toString();
}

/** State and passphrase go in a folder of their own, so that neither the checkout nor the user's backend is touched. */
export async function contextTarget(context: string): Promise<Target> {
    await checkContext(context);
    const folder = join(cacheDirectory, "contexts", createHash("sha256").update(context).digest("hex").slice(0, 12));
    const [configFile, envFile, passphraseFile] = [
        join(folder, "Pulumi.dev.yaml"),
        join(folder, "env.sh"),
        join(folder, "passphrase"),
    ];
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!existsSync(passphraseFile)) writeFileSync(passphraseFile, randomBytes(24).toString("hex"), { mode: 0o600 });
    const earlier = existsSync(configFile) ? readFileSync(configFile, "utf8") : undefined;
    writeFileSync(
        configFile,
        configFor(context, readFileSync(join(repository, "stacks", "Pulumi.dev.yaml"), "utf8"), earlier),
    );
    const env = {
        PULUMI_BACKEND_URL: `file://${folder}`,
        PULUMI_CONFIG_PASSPHRASE: readFileSync(passphraseFile, "utf8"),
        PULUMI_NODEJS_TRANSPILE_ONLY: "true",
    };
    writeFileSync(envFile, shellExports(env), { mode: 0o600 });

    // Creating a stack writes a salt into the project's own config file, so a project of the same name stands in.
    writeFileSync(join(folder, "Pulumi.yaml"), "name: quorate\nruntime: nodejs\n");
    await run(["pulumi", "stack", "select", "--create", "dev", "--non-interactive"], { cwd: folder, env });
    const pulumiFlags = ["--stack", "dev", "--config-file", configFile];
    return {
        steps: [],
        imageSteps: () => [],
        loadImage: () => Promise.resolve(),
        env,
        kubectlFlags: ["--context", context],
        pulumiFlags,
        setUp: `. ${envFile}`,
        stop: `pulumi destroy ${pulumiFlags.join(" ")}`,
    };
}
