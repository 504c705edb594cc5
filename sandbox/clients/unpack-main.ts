// Unpacks a tar stream from stdin into the folder that the argument names. The stand-in of the Node image has no tar.
import { mkdirSync } from "node:fs";
import { extract } from "tar";

const cwd = process.argv[2] ?? "";
mkdirSync(cwd);
process.stdin.pipe(extract({ cwd, strict: true }));
