// The one uncompressed file in the agent's ConfigMap. It unpacks the bundle beside it and runs it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { brotliDecompressSync } from "node:zlib";
import { bundleFile } from "../contract/commands";

const source = brotliDecompressSync(readFileSync(join(__dirname, bundleFile))).toString();
const run = compileFunction(source, ["require"], { filename: "agent.js" }) as (load: NodeJS.Require) => void;
run(require);
