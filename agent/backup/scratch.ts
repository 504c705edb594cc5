import { join } from "node:path";
import { paths } from "../contract/paths";
import type { Disk } from "../core/ports/disk";

/** Empties the Job's scratch directory, and returns its path. */
export function freshScratch(disk: Disk): string {
    const scratch = join(paths.scratch, "work");
    disk.remove(scratch);
    disk.makeDirectory(scratch);
    return scratch;
}
