import { mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { state } from "../../paths";

/** Writes a configuration file of this node and returns its path. An object is written as JSON, which is YAML too. */
export function configFile(name: string, content: string | object): string {
    const path = join(state.config, hostname(), name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, undefined, 2));
    return path;
}
