import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { exitCodes } from "../../agent/adapters/process";
import { backupVariable } from "../../agent/contract/backup";
import { bundleFile, jobBundle, loaderFile, memberBundle, sdkBundle, sdkVariable } from "../../agent/contract/commands";
import { s3Double, s3Error } from "./support/s3-double";
import { scratchFolder } from "./support/scratch";
import { s3Secret } from "./support/stores";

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
    const s3 = s3Double();

    function start(bundle: string, command: string, preloaded = outsideAPod, more = {}) {
        const [loader, preload] = [join(folder(), loaderFile), join(folder(), "preload.js")];
        copyFileSync(join(built, loaderFile), loader);
        copyFileSync(pathOf(bundle), join(folder(), bundleFile));
        writeFileSync(preload, preloaded);
        const variables = ["CLUSTER", "NAMESPACE", "POD", "POD_UID", "POD_IP"];
        const env = { ...Object.fromEntries(variables.map((name) => [`QUORATE_${name}`, "x"])), ...more };
        return new Promise<{ stdout: string; code: unknown }>((resolve) =>
            execFile(process.execPath, ["-r", preload, loader, command], { env }, (error, stdout) =>
                resolve({ stdout, code: error?.code }),
            ),
        );
    }

    it("load a store's SDK from where it is mounted, and take its failure for a terminal error", async () => {
        const mounted = join(folder(), "sdk");
        mkdirSync(mounted);
        copyFileSync(pathOf(sdkBundle("s3")), join(mounted, bundleFile));
        const store = { s3: { bucket: "backups", prefix: "", region: "r", endpoint: s3.url() } };
        s3.intercept = (operation, response) => operation === "list" && s3Error(response, 400, "InvalidArgument");
        const withAccount = outsideAPod.replace('throw new Error("no service account")', 'return ""');
        const { stdout, code } = await start(jobBundle("etcd"), "check-store", withAccount, {
            ...s3Secret,
            KUBERNETES_SERVICE_HOST: "127.0.0.1",
            KUBERNETES_SERVICE_PORT: "1",
            [sdkVariable]: mounted,
            [backupVariable]: JSON.stringify({ store, cluster: "db/x" }),
        });
        assert.match(stdout, /answers 400 \(InvalidArgument.*\n$/);
        assert.deepEqual([code, s3.objects.size], [exitCodes.terminalError, 1]);
    });

    it("each fit in a ConfigMap beside the loader", () => {
        const sizes = readdirSync(built)
            .filter((file) => file.endsWith(".br"))
            .map((file) => statSync(join(built, file)).size + statSync(join(built, loaderFile)).size);
        assert.ok(sizes.length >= 5 && Math.max(...sizes) < 2 ** 20, String(sizes));
    });

    for (const engine of ["etcd", "mysql"]) {
        it(`of ${engine} name real functions in a stack trace`, async () => {
            const trace = /no service account[^]*at new _?InClusterApi .*\n.*at ownPodContext /;
            assert.match((await start(memberBundle(engine), "sidecar")).stdout, trace);
            assert.match((await start(jobBundle(engine), "back-up")).stdout, trace);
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
        assert.deepEqual(bundlesWith("CompleteMultipartUpload"), [sdkBundle("s3")]);
        assert.deepEqual(bundlesWith("storage/v1/b"), [sdkBundle("gcs")]);
        assert.deepEqual(bundlesWith("x-ms-blob-type"), [sdkBundle("azure")]);
    });

    it("of the SDKs have no copy of the errors that the Jobs know by their class", () => {
        assert.deepEqual(
            bundlesWith("TerminalError").filter((name) => name.endsWith(sdkBundle(""))),
            [],
        );
    });
});
