import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheDirectory, globalName } from "../paths";
import { withLock } from "./lock";
import type { Step } from "./progress";

const UNFINISHED = "unfinished-";
const VERSIONS_KEPT = 3;

/** The names and contents of the files directly in a folder, but not where that folder is. */
export function folderContents(folder: string): [string, string][] {
    return readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => entry.name)
        .sort()
        .map((name) => [name, readFileSync(join(folder, name), "utf8")]);
}

/** Where the thing built from these inputs is, or will be. */
export function cacheEntry(name: string, inputs: unknown): string {
    const key = createHash("sha256").update(JSON.stringify([process.arch, inputs]));
    return join(cacheDirectory, "built", name, key.digest("hex").slice(0, 16));
}

async function removeLeftovers(folder: string): Promise<void> {
    const names = readdirSync(folder);
    const lastUse = (name: string): number => statSync(join(folder, name)).mtimeMs;
    const unfinished = names.filter((name) => name.startsWith(UNFINISHED));
    const finished = names.filter((name) => !name.startsWith(UNFINISHED)).sort((a, b) => lastUse(b) - lastUse(a));
    for (const name of finished.slice(VERSIONS_KEPT - 1)) {
        // Renamed first, so that a half-removed entry is not taken for a whole one.
        await rename(join(folder, name), join(folder, UNFINISHED + name));
        unfinished.push(UNFINISHED + name);
    }
    for (const name of unfinished) {
        await rm(join(folder, name), { recursive: true, force: true, maxRetries: 5 });
    }
}

/** Fills a cache entry unless it exists. `build` works elsewhere, so the entry appears whole or not at all. */
export async function ensureBuilt(entry: string, build: (folder: string) => Promise<void>): Promise<void> {
    await withLock(globalName(dirname(entry)), async () => {
        if (!existsSync(entry)) {
            await mkdir(dirname(entry), { recursive: true });
            await removeLeftovers(dirname(entry));
            const folder = await mkdtemp(join(dirname(entry), UNFINISHED));
            await build(folder);
            await rename(folder, entry);
        }
        await utimes(entry, new Date(), new Date());
    });
}

export function buildStep(title: string, entry: string, build: (folder: string) => Promise<void>): Step {
    return { title, cached: existsSync(entry), run: () => ensureBuilt(entry, build) };
}
