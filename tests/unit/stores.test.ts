import assert from "node:assert/strict";
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import files from "node:fs/promises";
import { dirname, join } from "node:path";
import { mock } from "node:test";
import { DirectoryStore } from "../../agent/adapters/stores/volume";
import type { Store } from "../../agent/backup/store";
import type { S3Spec } from "../../agent/contract/stores/s3";
import { failingAfter } from "./support/archive";
import { s3Double, s3Error } from "./support/s3-double";
import { scratchFolder } from "./support/scratch";
import {
    assertRefusal,
    assertStoreError,
    behavesAsStore,
    isolated,
    large,
    openS3With,
    partBytes,
    read,
    write,
} from "./support/stores";

describe("a store on a claim", () => {
    const folder = scratchFolder();
    const open = (): Store => new DirectoryStore(folder(), "the claim");
    behavesAsStore(open);

    it("leaves no draft of a failed write, and lists none of a killed one", async () => {
        await assert.rejects(open().put("a", failingAfter(Buffer.from("half"))));
        assert.deepEqual(readdirSync(folder()), []);
        writeFileSync(join(folder(), ".partial-1"), "");
        mkdirSync(join(folder(), "lost+found"));
        assert.deepEqual(await open().list(""), []);
    });

    it("names the claim when it cannot be written", async () => {
        await write(open(), "file");
        await assertStoreError(write(open(), "file/below"), /^Cannot write the claim: EEXIST/);
    });

    it("prunes the drafts and empty folders that have been idle, and nothing else", async () => {
        const old = ["a/1/.partial-1", "a/2/.partial-2", "a/2/data", "b/.partial-3"];
        for (const path of [...old, "a/3/.partial-4"]) {
            mkdirSync(dirname(join(folder(), path)), { recursive: true });
            writeFileSync(join(folder(), path), "");
        }
        for (const path of ["a/empty", "a/new"]) mkdirSync(join(folder(), path));
        for (const path of [...old, "a/1", "a/2", "a/3", "a/empty"]) utimesSync(join(folder(), path), 1000, 1000);
        assert.equal(await open().pruneUnfinished!("a/", new Date(2_000_000)), 2);
        assert.deepEqual(readdirSync(folder(), { recursive: true }).sort(), [
            "a",
            "a/2",
            "a/2/data",
            "a/3",
            "a/3/.partial-4",
            "a/new",
            "b",
            "b/.partial-3",
        ]);
        assert.equal(await open().pruneUnfinished!("none/", new Date()), 0);
    });

    it("refuses a deletion that the file system forbids", async () => {
        const forbidden = Object.assign(new Error("EROFS: read-only file system"), { code: "EROFS" });
        const unlink = mock.method(files, "unlink", () => Promise.reject(forbidden));
        await assertRefusal(open().delete("a"), /^Cannot delete from the claim: EROFS/).finally(() =>
            unlink.mock.restore(),
        );
    });
});

describe("a store in a bucket", () => {
    const s3 = s3Double();
    const isolation = isolated();
    const open = (change: Partial<S3Spec> = {}, secret = {}): Promise<Store> =>
        openS3With({ prefix: "team/", endpoint: s3.url(), ...change }, secret, { limitMs: 1500 });
    behavesAsStore(open);

    for (const prefix of ["", " two words /", "a+b=c&d/", "100%/%2F/", "Größe/日本/", "it's (new)!*/", "<a>?#\\/"]) {
        it(`signs and lists keys under the prefix ${JSON.stringify(prefix)}`, async () => {
            const store = await open({ prefix });
            await write(store, "a/b");
            assert.deepEqual([...s3.objects.keys()], [`${prefix}a/b`]);
            assert.deepEqual([await store.list(""), await store.list("a/")], [["a"], ["b"]]);
        });
    }

    it("sends a large object in parts, and repeats one that fails", async () => {
        s3.intercept = (_, response) => s3.operations.length === 3 && s3Error(response, 503, "SlowDown");
        await (await open()).put("large", [large.subarray(0, 100), large.subarray(100)]);
        assert.deepEqual(s3.operations, ["begin", "part", "part", "part", "part", "complete"]);
        assert.ok(s3.objects.get("team/large")?.equals(large));
    });

    it("aborts an upload whose source fails, after the part that is under way", async () => {
        s3.intercept = (operation, response) =>
            operation === "part" && setImmediate(() => (s3.operations.push("part"), response.end()));
        await assert.rejects(
            (await open()).put("large", failingAfter(large.subarray(0, partBytes + 1))),
            /the source broke/,
        );
        assert.deepEqual(s3.operations, ["begin", "part", "part", "abort"]);
        assert.deepEqual([s3.objects.size, s3.uploads.size], [0, 0]);
    });

    it("sends parts side by side, and overwrites none that waits to be repeated", async () => {
        const parts = [..."abcdef"].map((letter) => Buffer.alloc(partBytes, letter));
        let refuseFirst: () => void;
        s3.intercept = (_, response) => {
            if (s3.operations.length === 5) refuseFirst();
            return s3.operations.length === 2 && (refuseFirst = () => s3Error(response, 503, "SlowDown"));
        };
        await (await open()).put("large", parts);
        assert.ok(s3.objects.get("team/large")?.equals(Buffer.concat(parts)));
    });

    it("aborts an upload whose part is refused, and reads no more of its source than it has buffers for", async () => {
        s3.intercept = (operation, response) => operation === "part" && s3Error(response, 403, "QuotaExceeded");
        let taken = 0;
        function* endless(): Generator<Buffer> {
            for (;;) yield (taken++, large.subarray(0, partBytes));
        }
        await assertStoreError((await open()).put("large", endless()), /403 \(QuotaExceeded/);
        assert.deepEqual([s3.operations, taken], [["begin", "part", "part", "part", "part", "abort"], 5]);
    });

    it("notices an upload that fails after its status of 200", async () => {
        s3.intercept = (operation, response) => operation === "complete" && s3Error(response, 200, "InternalError");
        await assertStoreError((await open()).put("large", [large.subarray(0, partBytes + 1)]), /InternalError/);
        assert.equal(s3.uploads.size, 0);
    });

    it("blames wrong credentials at once, without showing them", async () => {
        const store = await open({}, { AWS_SECRET_ACCESS_KEY: "hunter2" });
        await assertStoreError(
            store.get("a"),
            /^s3:\/\/backups\/team\/ at \S+ answers 403 \(SignatureDoesNotMatch: It is so\.\)\. Check the credentials and their permissions\.$/,
        );
        await assertStoreError(write(store, "a"), /SignatureDoesNotMatch/);
        assert.deepEqual(s3.operations, ["get", "put"]);
    });

    it("never takes a missing bucket for an empty one", async () => {
        const store = await open({ bucket: "other" });
        await assertStoreError(store.get("a"), /NoSuchBucket.* Check s3\.bucket/);
        await assertStoreError(store.list(""), /NoSuchBucket/);
        await assertStoreError(store.delete("a"), /NoSuchBucket/);
    });

    it("gives up on a store that keeps hanging up", async () => {
        s3.intercept = (_, response) => response.destroy();
        await assertStoreError(write(await open(), "a"), /cannot be reached \(socket hang up\)/);
        assert.deepEqual(s3.operations, ["put", "put", "put"]);
    });

    it("says so when the endpoint is a web page", async () => {
        s3.intercept = (_, response) => response.end("<!doctype html><html><body>Sign in</body></html>");
        await assertStoreError((await open()).list(""), /does not answer as S3 does\. Check s3\.endpoint/);
    });

    it("refuses a listing that is cut short with no way to go on", async () => {
        s3.intercept = (_, response) =>
            s3.operations.length < 3 &&
            response.end("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>");
        await assertStoreError((await open()).list(""), /cuts a listing short/);
    });

    it("sends no checksum but Content-MD5", async () => {
        await (await open()).put("large", [large]);
        await write(await open(), "small");
        await read(await open(), "small");
        const names = s3.requests.flatMap(({ headers }) => Object.keys(headers));
        assert.deepEqual(
            [...new Set(names.filter((name) => /checksum|md5|trailer|expect/.test(name)))],
            ["content-md5"],
        );
    });

    it("names the bucket in the path of an endpoint, or in its host if told to", async () => {
        isolation.hosts = ["s3.test", "backups.s3.test"];
        const endpoint = s3.url().replace("127.0.0.1", "s3.test");
        for (const forcePathStyle of [undefined, false]) await write(await open({ endpoint, forcePathStyle }), "a");
        assert.deepEqual(
            s3.requests.map(({ headers, url }) => headers.host!.replace(/:.*/, "") + url!.replace(/\?.*/, "")),
            ["s3.test/backups/team/a", "backups.s3.test/team/a"],
        );
    });

    it("finds Amazon's host for the region, in China too", async () => {
        isolation.setVariables({ AWS_ENDPOINT_URL: s3.url(), AWS_DEFAULTS_MODE: "auto" });
        for (const change of [{}, { bucket: "a.b" }, { region: "cn-north-1" }])
            await assertStoreError((await open({ endpoint: undefined, ...change })).list(""), /ENOTFOUND/);
        assert.deepEqual(
            [...new Set(isolation.lookedUp)],
            [
                "backups.s3.eu-west-1.amazonaws.com",
                "s3.eu-west-1.amazonaws.com",
                "backups.s3.cn-north-1.amazonaws.com.cn",
            ],
        );
    });

    it("signs for a region of any name at an endpoint", async () => {
        await write(await open({ region: "Rack_1" }), "a");
        assert.match(s3.requests[0]!.headers.authorization!, /\/Rack_1\/s3\//);
    });

    it("sizes its parts so that the largest object that may come fits in 10,000", async () => {
        await (await open()).put("large", [large, large], 10_000 * partBytes + 1);
        const numberOf = ({ url = "" }) => Number(/partNumber=(\d+)/.exec(url)?.[1]);
        const sizes = s3.requests
            .filter(({ method }) => method === "PUT")
            .sort((a, b) => numberOf(a) - numberOf(b))
            .map(({ headers }) => Number(headers["content-length"]) / 2 ** 20);
        assert.deepEqual(sizes.map(Math.floor), [9, 9, 9, 5]);
        assert.ok(s3.objects.get("team/large")?.equals(Buffer.concat([large, large])));
    });

    it("takes an upload for complete if only the reply was lost", async () => {
        s3.intercept = (operation, response) => {
            if (operation === "complete" && s3.uploads.size > 0) response.end = () => response.destroy();
        };
        await (await open()).put("large", [large]);
        assert.deepEqual(s3.operations.slice(-3), ["complete", "complete", "head"]);
    });

    it("signs by the store's clock once that has refused the node's", async () => {
        const date = "Tue, 01 Jan 2002 12:00:00 GMT";
        s3.intercept = (_, response) =>
            s3.operations.length === 1 && s3Error(response.setHeader("date", date), 403, "RequestTimeTooSkewed");
        await write(await open(), "a");
        assert.match(String(s3.requests[1]!.headers["x-amz-date"]), /^20020101T/);
    });

    it("is refused what its credentials or a lock do not allow", async () => {
        const store = await open();
        s3.intercept = (_, response) => s3Error(response, 403, "AccessDenied");
        for (const attempt of [
            () => write(store, "a"),
            () => store.delete("a"),
            () => store.pruneUnfinished!("", new Date()),
        ])
            await assertRefusal(attempt(), /403 \(AccessDenied/);
        await assertStoreError(store.list(""), /403 \(AccessDenied/);
        s3.intercept = (_, response) => s3Error(response, 409, "ObjectLockedByBucketPolicy");
        await assertRefusal(store.delete("a"), /lock protects/);
    });

    it("does not blame the credentials for Ceph's 403 of a full bucket", async () => {
        s3.intercept = (_, response) => s3Error(response, 403, "QuotaExceeded", "");
        await assertStoreError(write(await open(), "a"), /answers 403 \(QuotaExceeded\)\. Raise the quota/);
    });

    it("tells Ceph's 403 for a missing key from one for a key that may not be read", async () => {
        const store = await open();
        await write(store, "ab");
        s3.intercept = (operation, response) => operation === "get" && s3Error(response, 403, "AccessDenied", "");
        assert.equal(await store.get("a"), undefined);
        await assertStoreError(store.get("ab"), /answers 403 \(AccessDenied\)\. Check the credentials/);
    });

    it("aborts the uploads in a folder whose newest part is old", async () => {
        const minutes = {
            "a/1": [1],
            "a/2/b": [1, 2, 3, 4, 5],
            "a/3": [1, 2, 3, 4, 20],
            "a/4": [20],
            "a/5": [1, 2],
            "b/1": [1],
        };
        for (const [key, times] of Object.entries(minutes))
            s3.uploads.set(`team/${key}`, { parts: [], times: times.map((minute) => new Date(minute * 60_000)) });
        assert.equal(await (await open()).pruneUnfinished!("a/", new Date(10 * 60_000)), 3);
        assert.deepEqual([...s3.uploads.keys()], ["team/a/3", "team/a/4", "team/b/1"]);
    });
});
