import { join } from "node:path";
import type { Volume } from "../../core/volume";

/** Binary logs, relay logs and temporary tables. */
const notCloned = /^(binlog\.|relay[.-]|ibtmp|#innodb_temp$)/;

/** The recipient's own system tablespaces and redo log stay until the clone has replaced them. */
const emptyServerBytes = 200 * 2 ** 20;

export async function copyBytes({ disk, data }: Volume): Promise<number> {
    let bytes = emptyServerBytes;
    for (const name of disk.list(data)) if (!notCloned.test(name)) bytes += await disk.sizeOf(join(data, name));
    return bytes;
}
