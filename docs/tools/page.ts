import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";

/** Writes a generated page of the manual. With `--check`, it only fails if the page is stale. */
export async function writePage(name: string, markdown: string): Promise<void> {
    const filepath = join(__dirname, "..", name);
    const page = await format(markdown, { ...(await resolveConfig(filepath)), filepath });
    if (!process.argv.includes("--check")) return writeFileSync(filepath, page);
    if (page === readFileSync(filepath, "utf8")) return;
    console.error(`docs/${name} differs from the code that it is generated from. Run: npm run docs`);
    process.exitCode = 1;
}
