import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives each test of the suite an empty folder. */
export function scratchFolder(): () => string {
    let folder = "";
    beforeEach(() => (folder = mkdtempSync(join(tmpdir(), "quorate-test-"))));
    afterEach(() => rmSync(folder, { recursive: true }));
    return () => folder;
}
