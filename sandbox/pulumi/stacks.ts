import { existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { sandboxEnvironment } from "../environment";
import { state } from "../paths";
import { run } from "../support/run";

export function stackNames(files: readonly string[]): string[] {
    return files.flatMap((file) => /^Pulumi\.(.+)\.yaml$/.exec(file)?.[1] ?? []);
}

/** Works on a copy of the stack's settings, because `stack init` may rewrite them. */
async function createStack(project: string, stack: string, settingsFolder: string): Promise<void> {
    const folder = await mkdtemp(join(state.root, "stack-"));
    const settings = `Pulumi.${stack}.yaml`;
    await writeFile(join(folder, "Pulumi.yaml"), JSON.stringify({ name: project, runtime: "nodejs" }));
    await copyFile(join(settingsFolder, settings), join(folder, settings));
    await run(["env", "pulumi", "stack", "init", stack, "--no-select", "--non-interactive"], {
        cwd: folder,
        env: sandboxEnvironment(),
    });
    await rm(folder, { recursive: true });
}

/** Gives each of a project's `Pulumi.<stack>.yaml` files a stack in the sandbox's backend. */
export async function ensureStacks(projectFolder: string): Promise<void> {
    await mkdir(state.pulumiBackend, { recursive: true });
    const projectFile = join(projectFolder, "Pulumi.yaml");

    const project = parse(await readFile(projectFile, "utf8")) as { name: string; stackConfigDir?: string };
    const settingsFolder = join(projectFolder, project.stackConfigDir ?? ".");
    for (const stack of stackNames(await readdir(settingsFolder))) {
        if (!existsSync(join(state.pulumiBackend, ".pulumi", "stacks", project.name, `${stack}.json`))) {
            await createStack(project.name, stack, settingsFolder);
        }
    }
}
