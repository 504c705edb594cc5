import * as pulumi from "@pulumi/pulumi";
import { checkSettings } from "../engines/mysql/check-settings";
import { bufferPoolWarning } from "../engines/mysql/memory";
import { childPath } from "../lib/validation/rules";
import type { MysqlWorkload } from "./workload";

/** `given` are the user's own settings. */
export function warnOfSettings(
    given: Record<string, unknown>,
    { spec, settings }: MysqlWorkload,
    component: pulumi.Resource,
): void {
    const warnings = checkSettings(given, spec.version).map(
        ({ name, advice }) =>
            `${childPath("settings", name)} is ${JSON.stringify(/password/.test(name) ? "(hidden)" : given[name])}. ${advice}`,
    );
    const sizesPool = Object.keys(given).some((name) => /innodb_buffer_pool_(size|instances|chunk_size)$/.test(name));
    const pool = sizesPool ? bufferPoolWarning(spec.settings, settings.resources.limits?.memory) : undefined;
    for (const warning of [...warnings, ...(pool ? [pool] : [])]) void pulumi.log.warn(warning, component);
}
