import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { getSealed, putSealed, type Sealed, type Shelf } from "../../agent/archive/sealing";
import { StoreError } from "../../agent/archive/store";
import { failingAfter, MemoryStore, unsealed } from "./support/archive";

const content = Buffer.concat([Buffer.alloc(300_000, "plain words "), randomBytes(1000)]);

for (const masterKey of [undefined, randomBytes(32)]) {
    describe(masterKey ? "an encrypted object" : "a plain object", () => {
        let store: MemoryStore, shelf: Shelf, sealed: Sealed, stored: Buffer;
        const open = (change: Partial<Shelf> = {}, as = sealed) => unsealed({ ...shelf, ...change }, "a/", as);
        const replace = (bytes: Buffer): unknown => store.objects.set(`a/${sealed.file}`, bytes);

        beforeEach(async () => {
            store = new MemoryStore();
            shelf = { store, compression: "gzip", masterKey };
            sealed = await putSealed(shelf, "a/", "data", [content.subarray(0, 7), content.subarray(7)]);
            stored = store.objects.get(`a/${sealed.file}`)!;
        });

        it("is compressed, measured as it is stored, and read back by its own compression", async () => {
            const sha256 = createHash("sha256").update(stored).digest("hex");
            assert.deepEqual([sealed.bytes, sealed.sha256], [stored.length, sha256]);
            assert.ok(stored.length < 5000);
            assert.ok(content.equals(await open({ compression: "zstd" })));
        });

        it("is refused when it is missing, empty, truncated or longer", async () => {
            for (const bytes of [Buffer.alloc(0), stored.subarray(0, -1), Buffer.concat([stored, Buffer.of(0)])]) {
                replace(bytes);
                await assert.rejects(open(), /a\/data\S+ in the store is truncated or altered: it has \d+ bytes/);
            }
            store.objects.clear();
            await assert.rejects(open(), /truncated or altered: it is missing/);
        });

        it("is refused when a bit differs, even one that gzip ignores", async () => {
            for (const offset of [0, 4, stored.length >> 1, stored.length - 1]) {
                replace(Buffer.from(stored).fill(stored[offset]! ^ 1, offset, offset + 1));
                await assert.rejects(open(), /truncated or altered/);
            }
        });

        it("is not stored when its source fails", async () => {
            await assert.rejects(putSealed(shelf, "b/", "data", failingAfter(content)), /the source broke/);
            assert.deepEqual(await store.list("b/"), []);
        });

        it("lets go of its source when the store fails", async () => {
            const source = new Readable({ read: () => undefined });
            const closed = new Promise((resolve) => source.on("close", resolve));
            store.put = () => Promise.reject(new StoreError("the store is down"));
            await assert.rejects(putSealed(shelf, "b/", "data", source), /the store is down/);
            await closed;
        });

        it("is not blamed for a full disk, or for a connection that breaks", async () => {
            const full = Object.assign(new Error("ENOSPC"), { syscall: "write" });
            const sink = new Writable({ write: (_chunk, _encoding, next) => next(full) });
            await assert.rejects(getSealed(shelf, "a/", sealed, sink), (error) => error === full);
            const reset = Object.assign(new Error("aborted"), { code: "ECONNRESET" });
            store.get = async () =>
                new Readable({ read: () => undefined }).on("resume", function (this: Readable) {
                    this.destroy(reset);
                });
            await assert.rejects(open(), (error) => error instanceof StoreError);
        });

        if (!masterKey) {
            it("can be read without Quorate", () => {
                assert.equal(sealed.file, "data.gz");
                assert.ok(gunzipSync(stored).equals(content));
            });

            it("is refused where a key is given, so that it cannot stand in for an encrypted one", () =>
                assert.rejects(open({ masterKey: randomBytes(32) }), /a\/data\.gz is not encrypted/));
            return;
        }

        it("has a key of its own", async () => {
            const second = await putSealed(shelf, "b/", "data", [content]);
            assert.notDeepEqual(store.objects.get(`b/${second.file}`)!.subarray(0, 8), stored.subarray(0, 8));
        });

        it("tells a missing or wrong key from damage", async () => {
            await assert.rejects(open({ masterKey: undefined }), /is encrypted\. Name the Secret/);
            await assert.rejects(open({ masterKey: randomBytes(32) }), /encrypted with another key/);
        });

        it("is refused when it is altered together with its checksum", async () => {
            const altered = Buffer.from(stored).fill(stored[4]! ^ 1, 4, 5);
            replace(altered);
            const sha256 = createHash("sha256").update(altered).digest("hex");
            await assert.rejects(open({}, { ...sealed, sha256 }), /its checksum differs/);
        });
    });
}
