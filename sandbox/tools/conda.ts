import { join } from "node:path";
import { cacheDirectory } from "../paths";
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
