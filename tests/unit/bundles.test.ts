import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { bundleFile, jobBundle, loaderFile, memberBundle, sdkBundle } from "../../agent/contract/commands";
import { scratchFolder } from "./support/scratch";

const built = join(__dirname, "..", "..", "dist", "agent", "bundles");
const pathOf = (bundle: string) => join(built, `${bundle}.js.br`);

/** Keeps the agent from this machine's service account and termination log, and so makes it fail as it starts. */
const outsideAPod = `
    const fs = require("node:fs");
    const { readFileSync } = fs;
    fs.writeFileSync = () => {};
    fs.readFileSync = (path, ...rest) => {
        if (String(path).startsWith("/var/run/secrets/")) throw new Error("no service account");
        return readFileSync(path, ...rest);
    };`;

describe("the agent's bundles", () => {
    const folder = scratchFolder();

    function start(bundle: string, command: string) {
        const [loader, preload] = [join(folder(), loaderFile), join(folder(), "preload.js")];
        copyFileSync(join(built, loaderFile), loader);
        copyFileSync(pathOf(bundle), join(folder(), bundleFile));
        writeFileSync(preload, outsideAPod);
        const variables = ["CLUSTER", "NAMESPACE", "POD", "POD_UID", "POD_IP"];
        const env = Object.fromEntries(variables.map((name) => [`QUORATE_${name}`, "x"]));
        return spawnSync(process.execPath, ["-r", preload, loader, command], { env, encoding: "utf8" }).stdout;
    }

    it("each fit in a ConfigMap beside the loader", () => {
        const sizes = readdirSync(built)
            .filter((file) => file.endsWith(".br"))
            .map((file) => statSync(join(built, file)).size + statSync(join(built, loaderFile)).size);
        assert.ok(sizes.length >= 5 && Math.max(...sizes) < 2 ** 20, String(sizes));
    });

    for (const engine of ["etcd", "mysql"]) {
        it(`of ${engine} name real functions in a stack trace`, () => {
            const trace = /no service account[^]*at new _?InClusterApi .*\n.*at ownPodContext /;
            assert.match(start(memberBundle(engine), "sidecar"), trace);
            assert.match(start(jobBundle(engine), "back-up"), trace);
        });
    }

    const bundlesWith = (text: string) =>
        readdirSync(built)
            .filter(
                (file) => file.endsWith(".br") && brotliDecompressSync(readFileSync(join(built, file))).includes(text),
            )
            .map((file) => file.replace(".js.br", ""));

    it("keep the stores' code out of the members' pods, and each SDK out of the Jobs that do not use it", () => {
        assert.deepEqual(bundlesWith("while it was being read"), [jobBundle("etcd"), jobBundle("mysql")]);
        assert.deepEqual(bundlesWith("AWS4-HMAC-SHA256"), [sdkBundle("s3")]);
    });

    it("of the SDKs have no copy of the errors that the Jobs know by their class", () => {
        assert.deepEqual(
            bundlesWith("TerminalError").filter((name) => name.endsWith(sdkBundle(""))),
            [],
        );
    });
});
