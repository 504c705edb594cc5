import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { DirectoryStore } from "../../agent/adapters/stores/volume";
import { putJson } from "../../agent/backup/manifests";
import { bin } from "../../package.json";
import { aBackup } from "./support/archive";
import { isoOf, upTo } from "./support/binlogs";
import { s3Double, s3Keys } from "./support/s3-double";
import { scratchFolder } from "./support/scratch";

/** The built command, with none of this machine's credentials. */
function quorate(args: string[], env = {}): Promise<{ failed: boolean; stdout: string; stderr: string }> {
    return new Promise((resolve) =>
        execFile(process.execPath, [join(__dirname, "../..", bin.quorate), ...args], { env }, (error, stdout, stderr) =>
            resolve({ failed: error !== null, stdout, stderr }),
        ),
    );
}

describe("quorate backups", () => {
    const folder = scratchFolder();
    const s3 = s3Double();

    it("lists each cluster's backups in a directory, and the points in time that they lead to", async () => {
        const { data } = aBackup("");
        const run = { first: 0, end: 1, before: "", after: upTo(9), through: isoOf(9) };
        const documents = {
            "db/topo/etcd/backups/1/manifest.json": aBackup("1", { version: "3.7.5", verificationFailure: "corrupt" }),
            "db/shop/mysql/backups/2/manifest.json": aBackup("2", {
                position: upTo(2),
                verifiedAt: isoOf(1),
                data: { ...data, encryption: { salt: "", keyCheck: "", mac: "" } },
            }),
            "db/shop/mysql/binlogs/first/head.json": { format: 1, runs: [run] },
            "notes.json": {},
        };
        for (const [key, document] of Object.entries(documents))
            await putJson(new DirectoryStore(folder(), ""), key, document);
        const { failed, stdout } = await quorate(["backups", "--directory", folder()]);
        assert.equal(failed, false);
        assert.deepEqual(stdout.trimEnd().split("\n"), [
            "db/topo (etcd)",
            "  1  3.7.5  2.5 MB  FAILED VERIFICATION",
            "db/shop (mysql)",
            "  2  8.4.10  2.5 MB  encrypted  verified",
            `  any time from ${isoOf(0)} to ${isoOf(9)}, or a GTID after ${upTo(2)} within ${upTo(9)}`,
        ]);
    });

    it("reads a bucket with the keys in its environment, whatever slashes are typed", async () => {
        s3.objects.set("team/db/shop/mysql/backups/1/manifest.json", Buffer.from(JSON.stringify(aBackup("1"))));
        const { stdout } = await quorate(["backups", "--bucket=backups", "--prefix=/team", `--endpoint=${s3.url()}/`], {
            AWS_ACCESS_KEY_ID: s3Keys.accessKeyId,
            AWS_SECRET_ACCESS_KEY: s3Keys.secretAccessKey,
        });
        assert.equal(stdout, "db/shop (mysql)\n  1  8.4.10  2.5 MB\n");
    });

    it("names a flag or a variable that is wrong or missing, before it asks any store", async () => {
        const mistakes: [string[], RegExp][] = [
            [["--bucket=backups", "--force-path-style=no"], /^--force-path-style is "no"\. Give true or false/],
            [
                ["--bucket=backups", "--endpoint=https://id:hunter2@127.0.0.1"],
                /^(?![^]*hunter2)--endpoint must be a URL/,
            ],
            [["--gcs-bucket=backups"], /^Set GOOGLE_APPLICATION_CREDENTIALS or/],
            [["--azure-container=backups"], /^--azure-container is "backups"\. Give the account and/],
            [["--azure-container=acme/backups"], /^There are no Azure credentials[^]*AZURE_STORAGE_KEY/],
        ];
        for (const [flags, words] of mistakes)
            assert.match((await quorate(["backups", `--endpoint=${s3.url()}`, ...flags])).stderr, words);
        assert.deepEqual(s3.operations, []);
    });

    it("fails with its usage for no store, and never takes a missing directory for an empty one", async () => {
        const [none, missing] = await Promise.all([
            quorate(["backups"]),
            quorate(["backups", "--directory", join(folder(), "typo")]),
        ]);
        assert.deepEqual([none.failed, missing.failed], [true, true]);
        assert.match(none.stderr, /^Name one store\.\n\nUsage: quorate backups/);
        assert.match(missing.stderr, /typo", which does not exist/);
    });
});
