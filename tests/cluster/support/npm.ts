import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Variables for `npm install`. The SDKs' install scripts would have any `pulumi` on PATH download their plugins. */
export function withoutPluginDownloads(scratch: string) {
    const folder = join(scratch, "idle-pulumi");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "pulumi"), "#!/bin/sh\n", { mode: 0o755 });
    return { PATH: folder + delimiter + process.env.PATH, npm_config_prefer_offline: "true" };
}
