// What the stores of all clouds share, seen through S3.
import assert from "node:assert/strict";
import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bucket, Part } from "../../agent/adapters/stores/cloud/bucket";
import { Requests } from "../../agent/adapters/stores/cloud/requests";
import { upload } from "../../agent/adapters/stores/cloud/upload";
import { failingAfter } from "./support/archive";
import { s3Double, s3Error } from "./support/s3-double";
import { assertStoreError, isolated, large, openS3With, partBytes, patient, read, write } from "./support/stores";

/** Lets that many bytes of the reply's body through, and then hangs up or falls silent. */
function cutAfter(response: ServerResponse, bytes: number, silently = false): void {
    const end = response.end.bind(response);
    response.end = ((body: Buffer) =>
        body.length <= bytes || typeof body === "string"
            ? end(body)
            : response.write(body.subarray(0, bytes), () => silently || response.socket?.end())) as any;
}

describe("a store that is away", () => {
    const s3 = s3Double();
    const isolation = isolated();
    let told: string[];
    const open = (endpoint = s3.url()) =>
        openS3With({ endpoint }, {}, { ...patient, onRetry: (failure) => told.push(failure) });
    const offsets = () => s3.requests.map(({ headers }) => Number(/\d+/.exec(headers.range ?? "0")));
    beforeEach(() => (told = []));

    const faults: Record<string, (response: ServerResponse) => unknown> = {
        "hangs up": (response) => response.destroy(),
        "answers 502 with a web page": (response) => response.writeHead(502).end("<html><hr>Bad Gateway</html>"),
        "answers 429": (response) => s3Error(response, 429, "TooManyRequests"),
        "breaks off its reply": (response) =>
            response.writeHead(503, { "content-length": 9 }).write("<E", () => response.destroy()) || true,
    };
    for (const [name, fault] of Object.entries(faults)) {
        it(`fails no request if it ${name} for two minutes before each`, async () => {
            let backAtMs = 120_000;
            s3.intercept = (_, response) => {
                if (isolation.elapsedMs < backAtMs) return fault(response);
                backAtMs = isolation.elapsedMs + 120_000;
                return false;
            };
            const store = await open();
            await write(store, "a");
            assert.deepEqual([await read(store, "a"), await store.list("")], ["a", ["a"]]);
            await store.delete("a");
            assert.equal(s3.objects.size, 0);
            assert.ok(isolation.elapsedMs >= 4 * 120_000);
        });
    }

    it("is found once its name resolves again", async () => {
        isolation.onPause = () => isolation.elapsedMs > 120_000 && isolation.hosts.push("s3.test");
        await write(await open(s3.url().replace("127.0.0.1", "s3.test")), "a");
        assert.match(told[0]!, /^s3:\/\/backups\/ at \S+ cannot be reached \(getaddrinfo ENOTFOUND s3\.test\)\.$/);
    });

    it("is asked again after it has left a request unanswered", async () => {
        isolation.hurrySockets(60);
        s3.intercept = () => s3.operations.length === 1;
        await write(await open(), "a");
        assert.match(told[0]!, /no answer in 60 s/);
    });

    it("is given up at the limit, and each failure before that is told", async () => {
        s3.intercept = (_, response) => s3Error(response, 503, "SlowDown");
        await assertStoreError((await open()).list(""), /answers 503 \(SlowDown/);
        assert.deepEqual([isolation.elapsedMs, told.length], [patient.limitMs, s3.operations.length - 1]);
    });

    it("is not waited for once the source of an upload has failed", async () => {
        s3.intercept = (operation, response) => operation !== "begin" && s3Error(response, 503, "SlowDown");
        await assert.rejects(
            (await open()).put("a", failingAfter(large.subarray(0, partBytes + 1))),
            /^Error: the source broke$/,
        );
        assert.deepEqual(s3.operations, ["begin", "part", "abort"]);
    });

    describe("during a download", () => {
        async function download(): Promise<Buffer> {
            const chunks: Buffer[] = [];
            await finished((await (await open()).get("large"))!.on("data", (chunk) => chunks.push(chunk)));
            return Buffer.concat(chunks);
        }
        beforeEach(() => s3.objects.set("large", large));

        it("is asked for the rest each time, for longer than the limit while bytes arrive", async () => {
            let backAtMs = 0;
            s3.intercept = (_, response) => {
                if (isolation.elapsedMs < backAtMs) return response.destroy();
                backAtMs = isolation.elapsedMs + 120_000;
                return cutAfter(response, 3_000_000);
            };
            assert.ok((await download()).equals(large));
            assert.ok(isolation.elapsedMs > patient.limitMs);
            assert.ok(offsets().at(-1)! > large.length - 3_000_001);
        });

        it("is asked for the rest after a silent stall", async () => {
            isolation.hurrySockets(60);
            s3.intercept = (_, response) => s3.operations.length === 1 && cutAfter(response, 1000, true);
            assert.ok((await download()).equals(large));
            assert.match(told[0]!, /broke off large after 1000 bytes \(no answer in 60 s\)/);
            assert.equal(offsets()[1], 1000);
        });

        it("is not blamed for a reader that pauses for longer than a stall may last", async () => {
            isolation.hurrySockets(60);
            const stream = (await (await open()).get("large"))!;
            await once(stream, "readable");
            await sleep(2500);
            assert.ok((await buffer(stream)).equals(large));
            assert.deepEqual(told, []);
        });

        it("may have hung up before the reader began", async () => {
            let closed: Promise<unknown> | undefined;
            s3.intercept = (_, response) => void (closed ??= (cutAfter(response, 10), once(response, "close")));
            const stream = (await (await open()).get("large"))!;
            await closed;
            assert.ok((await buffer(stream)).equals(large));
        });

        it("repeats no byte if it ignores the range", async () => {
            s3.intercept = (_, response) => {
                if (s3.operations.length === 1) return cutAfter(response, 100_001);
                return response.writeHead(200, { etag: s3.requests[1]!.headers["if-match"] }).end(large);
            };
            assert.ok((await download()).equals(large));
        });

        it("never has two versions of an object joined", async () => {
            s3.intercept = (_, response) => cutAfter(response, 1000);
            isolation.onPause = () => s3.objects.set("large", Buffer.from(large).reverse());
            await assertStoreError(download(), /replaced or deleted large while it was being read/);
        });

        it("fails the stream with a StoreError if it stays away", async () => {
            s3.intercept = (_, response) =>
                s3.operations.length === 1 ? cutAfter(response, 1000) : response.destroy();
            await assertStoreError(download(), /cannot be reached/);
            assert.equal(isolation.elapsedMs, patient.limitMs);
        });

        it("has its connection closed by a reader that gives up", async () => {
            let closed: Promise<unknown> | undefined;
            s3.intercept = (_, response) => void (cutAfter(response, 10, true), (closed = once(response, "close")));
            (await (await open()).get("large"))!.destroy();
            await closed;
            assert.deepEqual(s3.operations, ["get"]);
        });
    });
});

describe("an upload's parts", () => {
    async function sent(mostParts: number, chunks: Buffer[], mostBytes?: number): Promise<string[]> {
        const parts: string[] = [];
        const send = async ({ body }: Part) => {
            await new Promise(setImmediate);
            parts.push(`${body.length / 2 ** 20} MiB of ${body.at(-1)}`);
        };
        const bucket = { mostParts, beginUpload: async () => ({ send }) } as unknown as Bucket;
        await upload(new Requests("the bucket", bucket, patient), "key", chunks, mostBytes);
        return parts;
    }

    it("keep their size however many there are, as R2 demands", async () => {
        const parts = await sent(10_000, Array(1402).fill(Buffer.alloc(partBytes, 7)));
        assert.deepEqual([...new Set(parts)], ["8 MiB of 7"]);
    });

    it("are each sent before their buffer is filled again, where they are too large for two", async () => {
        const chunks = [1, 2].map((value) => Buffer.alloc(65 * 2 ** 20, value));
        assert.deepEqual(await sent(2, chunks, 130 * 2 ** 20), ["65 MiB of 1", "65 MiB of 2"]);
    });

    it("are never more than the store takes", () =>
        assertStoreError(sent(2, [large]), /^key outgrew the 2 parts of 8388608 bytes that the bucket takes/));
});
