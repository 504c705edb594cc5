import { join } from "node:path";
import { cacheDirectory } from "../paths";
import { buildStep, cacheEntry } from "../support/cache";
import { runSteps } from "../support/progress";
import { run } from "../support/run";

/** Installs conda-forge packages in `folder`. Paths compiled into them are rewritten as if it were `finalPrefix`. */
export async function installCondaPackages(
    packages: readonly string[],
    folder: string,
    finalPrefix: string,
): Promise<void> {
    const root = join(cacheDirectory, "mamba");
    await run([
        ...["micromamba", "create", "--yes", "--quiet", "--root-prefix", root],
        ...["--prefix", folder, "--relocate-prefix", finalPrefix],
        ...["--override-channels", "--channel", "conda-forge", ...packages],
    ]);
}

/** The folder of those packages' programs, which are installed in the cache if need be. */
export async function installedCondaPrograms(name: string, packages: string[]): Promise<string> {
    const entry = cacheEntry(name, packages);
    const install = (folder: string): Promise<void> =>
        installCondaPackages(packages, join(folder, "conda"), join(entry, "conda"));
    await runSteps([buildStep(`installing ${packages.join(" ")}`, entry, install)]);
    return join(entry, "conda", "bin");
}
