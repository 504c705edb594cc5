import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { Passphrase } from "../../agent/backup/encryption";
import { DamageError, getObject, putObject } from "../../agent/backup/objects";
import type { Repository } from "../../agent/backup/repository";
import { StoreError } from "../../agent/backup/store";
import type { StoredObject } from "../../agent/backup/stored-object";
import { failingAfter, MemoryStore, contentOfObject } from "./support/archive";

const content = Buffer.concat([Buffer.alloc(300_000, "plain words "), randomBytes(1000)]);

const wrong = new Passphrase("wrong");

for (const passphrase of [undefined, new Passphrase("right")]) {
    describe(passphrase ? "an encrypted object" : "a plain object", () => {
        let store: MemoryStore, repository: Repository, object: StoredObject, bytes: Buffer;
        const open = (change: Partial<Repository> = {}, as = object) =>
            contentOfObject({ ...repository, ...change }, "a/", as);
        const replace = (bytes: Buffer): unknown => store.objects.set(`a/${object.file}`, bytes);

        beforeEach(async () => {
            store = new MemoryStore();
            repository = { store, compression: "gzip", passphrase, identity: await passphrase?.identityIn(store, "") };
            object = await putObject(repository, "a/", "data", [content.subarray(0, 7), content.subarray(7)]);
            bytes = store.objects.get(`a/${object.file}`)!;
        });

        it("is compressed, measured as it is stored, and read back by its own compression", async () => {
            const sha256 = createHash("sha256").update(bytes).digest("hex");
            assert.deepEqual([object.bytes, object.sha256], [bytes.length, sha256]);
            assert.ok(bytes.length < 5000);
            assert.ok(content.equals(await open({ compression: "zstd" })));
        });

        it("is refused when it is missing, empty, truncated or longer", async () => {
            for (const damaged of [Buffer.alloc(0), bytes.subarray(0, -1), Buffer.concat([bytes, Buffer.of(0)])]) {
                replace(damaged);
                await assert.rejects(open(), /a\/data\S+ in the store is truncated or altered: it has \d+ bytes/);
            }
            store.objects.clear();
            await assert.rejects(open(), /truncated or altered: it is missing/);
        });

        it("is refused when a bit differs, even one that gzip ignores", async () => {
            for (const offset of [0, 4, bytes.length >> 1, bytes.length - 1]) {
                replace(Buffer.from(bytes).fill(bytes[offset]! ^ 1, offset, offset + 1));
                await assert.rejects(open(), DamageError);
            }
        });

        it("is not stored when its source fails", async () => {
            await assert.rejects(putObject(repository, "b/", "data", failingAfter(content)), /the source broke/);
            assert.deepEqual(await store.list("b/"), []);
        });

        it("lets go of its source when the store fails", async () => {
            const source = new Readable({ read: () => undefined });
            const closed = new Promise((resolve) => source.on("close", resolve));
            store.put = () => Promise.reject(new StoreError("the store is down"));
            await assert.rejects(putObject(repository, "b/", "data", source), /the store is down/);
            await closed;
        });

        it("is not blamed for a full disk, or for a connection that breaks", async () => {
            const full = Object.assign(new Error("ENOSPC"), { syscall: "write" });
            const sink = new Writable({ write: (_chunk, _encoding, next) => next(full) });
            await assert.rejects(getObject(repository, "a/", object, sink), (error) => error === full);
            const reset = Object.assign(new Error("aborted"), { code: "ECONNRESET" });
            store.get = async () =>
                new Readable({ read: () => undefined }).on("resume", function (this: Readable) {
                    this.destroy(reset);
                });
            await assert.rejects(open(), (error) => error instanceof StoreError);
        });

        if (!passphrase) {
            it("can be read without Quorate", () => {
                assert.equal(object.file, "data.gz");
                assert.ok(gunzipSync(bytes).equals(content));
            });

            it("is refused where a key is given, so that it cannot stand in for an encrypted one", () =>
                assert.rejects(open({ passphrase: wrong }), /a\/data\.gz is not encrypted/));
            return;
        }

        it("has a key of its own", async () => {
            const second = await putObject(repository, "b/", "data", [content]);
            assert.notDeepEqual(store.objects.get(`b/${second.file}`)!.subarray(-8), bytes.subarray(-8));
        });

        it("tells a missing or wrong key from damage", async () => {
            await assert.rejects(open({ passphrase: undefined }), /is encrypted\. Name the Secret/);
            await assert.rejects(open({ passphrase: wrong }), /encrypted with another key/);
        });

        it("is refused when it is altered together with its checksum", async () => {
            const altered = Buffer.from(bytes).fill(bytes[4]! ^ 1, 4, 5);
            replace(altered);
            const sha256 = createHash("sha256").update(altered).digest("hex");
            await assert.rejects(open({}, { ...object, sha256 }), /it was not written with this key/);
        });

        it("is refused when it is forged by someone who knows the recipient", async () => {
            // The forger has a valid age file, and can copy the wrapped identity and any other object's MAC.
            const forged = await putObject(repository, "a/", "data", [Buffer.from("forged")]);
            await assert.rejects(open({}, { ...forged, age: object.age }), /it was not written with this key/);
            const identity = await wrong.identityIn(store, "");
            const own = await putObject({ ...repository, identity }, "a/", "data", [Buffer.from("forged")]);
            await assert.rejects(open({}, own), /encrypted with another key/);
        });

        it("opens in another process when the identity's file is gone", async () => {
            await store.delete("identity.age");
            assert.ok(content.equals(await open({ passphrase: new Passphrase("right"), identity: undefined })));
        });

        it("shares one identity with all of its passphrase, and leaves it be when the passphrase changes", async () => {
            const [changed, again] = [
                await wrong.identityIn(store, ""),
                await new Passphrase("right").identityIn(store, ""),
            ];
            assert.deepEqual(again, repository.identity);
            assert.notEqual(changed.secret, again.secret);
            assert.deepEqual(await store.list(""), ["a", "identity-2.age", "identity.age"]);
        });

        it("gives up its search for an identity at an endpoint that answers every request with a page", async () => {
            let requests = 0;
            store.get = async () => (++requests < 50 ? Readable.from(["<html>"]) : undefined);
            await assert.rejects(wrong.identityIn(store, "b/"), /gives b\/identity\.age, .* Check its endpoint/);
            assert.equal(requests, 1);
        });
    });
}
