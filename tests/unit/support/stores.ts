import assert from "node:assert/strict";
import dns from "node:dns";
import { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { mock } from "node:test";
import { systemClock } from "../../../agent/adapters/clock";
import { openStore } from "../../../agent/adapters/stores";
import { type RetryPolicy, type Store, StoreError, StoreRefusal } from "../../../agent/backup/store";
import type { S3Spec } from "../../../agent/contract/stores/s3";
import { failingAfter } from "./archive";
import { withVariables } from "./environment";
import { s3Keys } from "./s3-double";

export const write = (store: Store, key: string, content = key): Promise<void> =>
    store.put(key, [Buffer.from(content)]);
export const read = async (store: Store, key: string): Promise<string> => text((await store.get(key))!);

export const partBytes = 8 * 2 ** 20;
/** Three parts. Its period divides no part, so parts that are swapped or overwritten differ. */
export const large = Buffer.alloc(2 * partBytes + 5, "a period of 23 letters.");

export const patient: RetryPolicy = { limitMs: 300_000 };

/** Opens a store as a pod does, with the built bundle of its SDK. Every Secret holds `secret`. */
export const openWith = (spec: object, secret: Record<string, string> = {}, retries = patient): Promise<Store> =>
    openStore(
        spec,
        async (argument, _, needs, pick) => pick(secret) ?? assert.fail(`${argument} needs ${needs}`),
        retries,
    );

export const s3Secret = { AWS_ACCESS_KEY_ID: s3Keys.accessKeyId, AWS_SECRET_ACCESS_KEY: s3Keys.secretAccessKey };

export function openS3With(s3: Partial<S3Spec>, secret: object = {}, retries?: RetryPolicy): Promise<Store> {
    const spec = { bucket: "backups", prefix: "", region: "eu-west-1", credentialsSecretName: "s3", ...s3 };
    return openWith({ s3: spec }, { ...s3Secret, ...secret }, retries);
}

/** It must be of just that class. */
export const assertStoreError = (attempt: Promise<unknown>, words: RegExp, type = StoreError): Promise<void> =>
    assert.rejects(attempt, (error: Error) => {
        assert.match(error.message, words);
        assert.equal(error.constructor, type);
        return true;
    });

export const assertRefusal = (attempt: Promise<unknown>, words: RegExp): Promise<void> =>
    assertStoreError(attempt, words, StoreRefusal);

export interface Isolation {
    /** The sum of the pauses between attempts, which take no real time. */
    elapsedMs: number;
    /** Runs at each pause. */
    onPause?: () => unknown;
    lookedUp: string[];
    /** The names that lead to the loopback. No other resolves. */
    hosts: string[];
    /** Makes the limits on a silent socket this many times shorter. */
    hurrySockets(factor: number): void;
    setVariables: ReturnType<typeof withVariables>;
}

/** Keeps each test of the suite from this machine's clouds, proxies and DNS, and from every address but the loopback. */
export function isolated(): Isolation {
    const { connect, setTimeout } = Socket.prototype;
    const isolation = { setVariables: withVariables() } as Isolation;
    isolation.hurrySockets = (factor) =>
        mock.method(Socket.prototype, "setTimeout", function (this: Socket, milliseconds: number, done?: () => void) {
            return setTimeout.call(this, milliseconds < 20_000 ? milliseconds : milliseconds / factor, done);
        });
    beforeEach(() => {
        Object.assign(isolation, { elapsedMs: 0, onPause: undefined, lookedUp: [], hosts: [] });
        const ambient = Object.keys(process.env).filter((name) => /^(AWS|AZURE|GOOGLE|GCE)_|_proxy$/i.test(name));
        isolation.setVariables(Object.fromEntries(ambient.map((name) => [name, undefined])));
        mock.method(systemClock, "uptimeMs", () => isolation.elapsedMs);
        mock.method(systemClock, "sleep", async (milliseconds: number) => {
            isolation.elapsedMs += milliseconds;
            await isolation.onPause?.();
        });
        mock.method(dns, "lookup", (host: string, options, done = options) => {
            if (host === "127.0.0.1" || isolation.hosts.includes(host))
                return process.nextTick(
                    done,
                    null,
                    ...(options.all ? [[{ address: "127.0.0.1", family: 4 }]] : ["127.0.0.1", 4]),
                );
            isolation.lookedUp.push(host);
            process.nextTick(done, new Error(`getaddrinfo ENOTFOUND ${host}`));
        });
        mock.method(Socket.prototype, "connect", function (this: Socket, ...args: any[]) {
            const { host = "" } = args.flat()[0] ?? {};
            assert.doesNotMatch(host ?? "", /^(?!127\.|::ffff:7f00:1$)([\d.]+|.*:.*)$/, "not the loopback");
            return connect.apply(this, args as any);
        });
    });
    afterEach(() => mock.restoreAll());
    return isolation;
}

export function behavesAsStore(open: () => Store | Promise<Store>): void {
    it("gives back what was last written, even nothing", async () => {
        const store = await open();
        await write(store, "a/b", "old");
        await store.put("a/b", [Buffer.from("n"), Buffer.from("ew")]);
        await store.put("a/empty", []);
        assert.deepEqual([await read(store, "a/b"), await read(store, "a/empty")], ["new", ""]);
    });

    it("has nothing under a missing key, and no complaint", async () => {
        const store = await open();
        await write(store, "file");
        await store.delete("none/none");
        assert.deepEqual([await store.get("none"), await store.get("file/below")], [undefined, undefined]);
        assert.deepEqual([await store.list("none/"), await store.list("file/")], [[], []]);
    });

    it("lists all files and folders of one level, in order", async () => {
        const store = await open();
        for (const key of ["a/7", "a/1/x", "a/1/y", "a/007", "a/3", "a/4/z/z", "a/5", "a/6", "ab/2"])
            await write(store, key);
        assert.deepEqual(await store.list("a/"), ["007", "1", "3", "4", "5", "6", "7"]);
        assert.deepEqual(await store.list(""), ["a", "ab"]);
    });

    it("forgets a folder with its last file", async () => {
        const store = await open();
        for (const key of ["a/1/x", "a/1/y", "a/2/x"]) await write(store, key);
        for (const key of ["a/1/x", "a/2/x"]) await store.delete(key);
        assert.deepEqual(await store.list("a/"), ["1"]);
    });

    it("keeps the old object when the source of a new one fails, and blames the source", async () => {
        const store = await open();
        await write(store, "a/b", "old");
        await assert.rejects(store.put("a/b", failingAfter(Buffer.from("half"))), /^Error: the source broke$/);
        assert.equal(await read(store, "a/b"), "old");
    });
}
