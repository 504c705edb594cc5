import assert from "node:assert/strict";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { S3Client } from "../../agent/adapters/stores/s3/client";
import { S3Store } from "../../agent/adapters/stores/s3/store";
import { DirectoryStore } from "../../agent/adapters/stores/volume";
import { type Store, StoreError } from "../../agent/backup/store";
import type { S3Spec } from "../../agent/contract/stores/s3";
import { failingAfter } from "./support/archive";
import { s3Double, s3Error, s3Keys } from "./support/s3-double";
import { scratchFolder } from "./support/scratch";

const write = (store: Store, key: string, content = key): Promise<void> => store.put(key, [Buffer.from(content)]);
const read = async (store: Store, key: string): Promise<string> => text((await store.get(key))!);

const assertStoreError = (attempt: Promise<unknown>, words: RegExp): Promise<void> =>
    assert.rejects(attempt, (error: Error) => (assert.match(error.message, words), error instanceof StoreError));

function behavesAsStore(open: () => Store): void {
    it("gives back what was last written, even nothing", async () => {
        const store = open();
        await write(store, "a/b", "old");
        await store.put("a/b", [Buffer.from("n"), Buffer.from("ew")]);
        await store.put("a/empty", []);
        assert.deepEqual([await read(store, "a/b"), await read(store, "a/empty")], ["new", ""]);
    });

    it("has nothing under a missing key, and no complaint", async () => {
        const store = open();
        await write(store, "file");
        await store.delete("none/none");
        assert.deepEqual([await store.get("none"), await store.get("file/below")], [undefined, undefined]);
        assert.deepEqual([await store.list("none/"), await store.list("file/")], [[], []]);
    });

    it("lists all files and folders of one level, in order", async () => {
        const store = open();
        for (const key of ["a/7", "a/1/x", "a/1/y", "a/007", "a/3", "a/4/z/z", "a/5", "a/6", "ab/2"])
            await write(store, key);
        assert.deepEqual(await store.list("a/"), ["007", "1", "3", "4", "5", "6", "7"]);
        assert.deepEqual(await store.list(""), ["a", "ab"]);
    });

    it("forgets a folder with its last file", async () => {
        const store = open();
        for (const key of ["a/1/x", "a/1/y", "a/2/x"]) await write(store, key);
        for (const key of ["a/1/x", "a/2/x"]) await store.delete(key);
        assert.deepEqual(await store.list("a/"), ["1"]);
    });

    it("keeps the old object when the source of a new one fails, and blames the source", async () => {
        const store = open();
        await write(store, "a/b", "old");
        await assert.rejects(store.put("a/b", failingAfter(Buffer.from("half"))), /^Error: the source broke$/);
        assert.equal(await read(store, "a/b"), "old");
    });
}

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
});

describe("a store in a bucket", () => {
    const s3 = s3Double();
    const open = (change: Partial<S3Spec> = {}, keys = s3Keys): Store => {
        const plan = { bucket: "backups", prefix: "team/", endpoint: s3.url(), region: "eu-west-1", ...change };
        return new S3Store(new S3Client(plan, async () => keys, undefined, [0, 0]), plan.prefix);
    };
    const part = 8 * 2 ** 20;
    // Its period divides no part, so parts that are swapped or overwritten differ.
    const large = Buffer.alloc(2 * part + 5, "a period of 23 letters.");
    behavesAsStore(open);

    for (const prefix of ["", " two words /", "a+b=c&d/", "100%/%2F/", "Größe/日本/", "it's (new)!*/", "<a>?#\\/"]) {
        it(`signs and lists keys under the prefix ${JSON.stringify(prefix)}`, async () => {
            const store = open({ prefix });
            await write(store, "a/b");
            assert.deepEqual([...s3.objects.keys()], [`${prefix}a/b`]);
            assert.deepEqual([await store.list(""), await store.list("a/")], [["a"], ["b"]]);
        });
    }

    it("sends a large object in parts, and repeats one that fails", async () => {
        s3.intercept = (_, response) => s3.operations.length === 3 && s3Error(response, 503, "SlowDown");
        await open().put("large", [large.subarray(0, 100), large.subarray(100)]);
        assert.deepEqual(s3.operations, ["begin", "part", "part", "part", "part", "complete"]);
        assert.ok(s3.objects.get("team/large")?.equals(large));
    });

    it("aborts an upload whose source fails, after the part that is under way", async () => {
        s3.intercept = (operation, response) =>
            operation === "part" && setImmediate(() => (s3.operations.push("part"), response.end()));
        await assert.rejects(open().put("large", failingAfter(large.subarray(0, part + 1))), /the source broke/);
        assert.deepEqual(s3.operations, ["begin", "part", "part", "abort"]);
        assert.deepEqual([s3.objects.size, s3.uploads.size], [0, 0]);
    });

    it("aborts an upload whose part is refused, and reads its source no further than the next", async () => {
        s3.intercept = (operation, response) => operation === "part" && s3Error(response, 403, "QuotaExceeded");
        let taken = 0;
        function* endless(): Generator<Buffer> {
            for (;;) yield (taken++, large.subarray(0, part));
        }
        await assertStoreError(open().put("large", endless()), /403 \(QuotaExceeded/);
        assert.deepEqual([s3.operations, taken], [["begin", "part", "abort"], 3]);
    });

    it("notices an upload that fails after its status of 200", async () => {
        s3.intercept = (operation, response) => operation === "complete" && s3Error(response, 200, "InternalError");
        await assertStoreError(open().put("large", [large.subarray(0, part + 1)]), /InternalError/);
        assert.equal(s3.uploads.size, 0);
    });

    it("blames wrong credentials at once, without showing them", async () => {
        const store = open({}, { ...s3Keys, secretAccessKey: "hunter2" });
        await assertStoreError(
            store.get("a"),
            /^s3:\/\/backups\/team\/ at \S+ answers 403 \(SignatureDoesNotMatch: It is so\.\)\. Check the credentials and their permissions\.$/,
        );
        assert.deepEqual(s3.operations, ["get"]);
    });

    it("never takes a missing bucket for an empty one", async () => {
        const store = open({ bucket: "other" });
        await assertStoreError(store.get("a"), /NoSuchBucket.* Check s3\.bucket/);
        await assertStoreError(store.list(""), /NoSuchBucket/);
    });

    it("gives up on a store that keeps hanging up", async () => {
        s3.intercept = (_, response) => response.destroy();
        await assertStoreError(write(open(), "a"), /cannot be reached \(socket hang up\)/);
        assert.deepEqual(s3.operations, ["put", "put", "put"]);
    });

    it("says so when the endpoint is a web page", async () => {
        s3.intercept = (_, response) => response.end("<!doctype html><html><body>Sign in</body></html>");
        await assertStoreError(open().list(""), /does not answer as S3 does\. Check s3\.endpoint/);
    });

    it("refuses a listing that is cut short with no way to go on", async () => {
        s3.intercept = (_, response) =>
            s3.operations.length < 3 &&
            response.end("<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>");
        await assertStoreError(open().list(""), /cuts a listing short/);
    });
});
