import { join } from "node:path";
import type { Volume } from "../../core/volume";

/** etcd allocates the present file of its write-ahead log, and the next, at 64 MB each. */
const logBytes = 128e6;

export async function copyBytes({ disk, data }: Volume): Promise<number> {
    return (await disk.sizeOf(join(data, "member", "snap", "db"))) + logBytes;
}
