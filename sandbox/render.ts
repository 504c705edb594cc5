// `npm run render -- STACK [DIRECTORY]`: writes an example stack's manifests, with no cluster.
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { sandboxEnvironment } from "./environment";
import { cacheDirectory, repository, state } from "./paths";
import { stackNames } from "./pulumi/stacks";
import { installPulumi, pulumiSteps, userHasPulumi } from "./pulumi/toolchain";
import { runSteps } from "./support/progress";
import { run } from "./support/run";
import { messageOf } from "./support/wait";

async function render(stack = "", directory = join("rendered", stack)): Promise<void> {
    const known = stackNames(readdirSync(join(repository, "stacks")));
    if (!known.includes(stack))
        throw new Error(
            `Usage: npm run render -- STACK [DIRECTORY]\nSTACK is "${stack}". Use one of: ${known.join(", ")}.`,
        );
    if (!userHasPulumi()) {
        mkdirSync(state.bin, { recursive: true, mode: 0o700 });
        await runSteps(pulumiSteps());
        await installPulumi();
    }
    const output = resolve(process.env.INIT_CWD ?? "", directory);
    // Kept between runs, so that rendering again gives the same passwords.
    const backend = join(cacheDirectory, "renders", createHash("sha256").update(output).digest("hex").slice(0, 12));
    const configFile = join(backend, `Pulumi.${stack}.yaml`);
    const config = parseDocument(readFileSync(join(repository, "stacks", `Pulumi.${stack}.yaml`), "utf8"));
    // The provider writes only what has changed, so its own copy is kept with its state.
    const rendered = join(backend, "manifests");
    config.setIn(["config", "kubernetes:renderYamlToDirectory"], rendered);
    mkdirSync(backend, { recursive: true, mode: 0o700 });
    writeFileSync(configFile, config.toString());
    writeFileSync(join(backend, "Pulumi.yaml"), "name: quorate\nruntime: nodejs\n");

    const env = { ...sandboxEnvironment(), KUBECONFIG: devNull, PULUMI_BACKEND_URL: `file://${backend}` };
    const pulumi = (cwd: string, ...args: string[]): Promise<string> =>
        run(["env", "pulumi", ...args, "--non-interactive"], { cwd, env });
    await pulumi(backend, "stack", "select", "--create", stack);
    await pulumi(repository, "up", "--yes", "--skip-preview", "--stack", stack, "--config-file", configFile);

    for (const folder of ["0-crd", "0-namespace", "1-manifest"])
        rmSync(join(output, folder), { recursive: true, force: true });
    cpSync(rendered, output, { recursive: true });
    // kubectl applies files in the order of their names, and a Namespace must come before what is in it.
    mkdirSync(join(output, "0-namespace"));
    for (const file of readdirSync(join(output, "1-manifest")).filter((name) => name.startsWith("v1-namespace-")))
        renameSync(join(output, "1-manifest", file), join(output, "0-namespace", file));
    console.log(
        `Wrote ${output}, with its passwords in plain text. To apply it:\n  kubectl apply --server-side -R -f ${output}`,
    );
}

render(...(process.argv.slice(2) as [string?, string?])).catch((error: unknown) => {
    console.error(messageOf(error));
    process.exitCode = 1;
});
