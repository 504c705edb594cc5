import { link, rename, rm } from "node:fs/promises";

/** Hard-links `source` as `target`, with no moment at which `target` is missing. */
export async function replaceWithLink(source: string, target: string): Promise<void> {
    const temporary = `${target}.new`;
    await rm(temporary, { force: true });
    await link(source, temporary);
    await rename(temporary, target);
    // Renaming a file onto itself leaves both names.
    await rm(temporary, { force: true });
}
