// The built bundles of Google's and Azure's SDKs, against fake-gcs-server and Azurite on the loopback.
import assert from "node:assert/strict";
import {
    ContainerSASPermissions,
    generateBlobSASQueryParameters,
    StorageSharedKeyCredential,
} from "@azure/storage-blob";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { bin } from "../../package.json";
import { run } from "../../sandbox/support/run";
import { azurite, azuriteAccount, fakeGcs } from "../../sandbox/tools/emulators";
import { freePort, loopback, Servers } from "../chaos/loopback/servers";
import { aBackup, failingAfter } from "../unit/support/archive";
import { loopbackServer } from "../unit/support/loopback";
import {
    assertRefusal,
    assertStoreError,
    behavesAsStore,
    isolated,
    large,
    openWith,
    partBytes,
    patient,
    read,
    write,
} from "../unit/support/stores";
import { Relay } from "./support/relay";

const azureSecret = { AZURE_STORAGE_KEY: azuriteAccount.key };
const clouds = [
    {
        cloud: "gcs",
        emulator: fakeGcs,
        bucket: "bucket",
        partsAtOnce: 1,
        flag: "--gcs-bucket=backups",
        env: { GOOGLE_OAUTH_ACCESS_TOKEN: "t" },
    },
    {
        cloud: "azure",
        emulator: azurite,
        bucket: "container",
        partsAtOnce: 4,
        flag: "--azure-container=sandbox/backups",
        env: azureSecret,
    },
];

for (const { cloud, emulator, bucket, partsAtOnce, flag, env } of clouds) {
    describe(`a store in the emulator of ${cloud}`, () => {
        let servers: Servers;
        let relay: Relay;
        let prefix: string;
        let told: string[];
        const isolation = isolated();
        const metadata = loopbackServer((_, __, response) => response.end('{"access_token":"t","expires_in":3600}'));
        const open = (change: object = {}, secret: Record<string, string> = azureSecret) => {
            const credentialsSecretName = cloud === "azure" ? "azure" : undefined;
            const spec = {
                ...emulator.argument(relay.url.replace(loopback, "store.test")),
                prefix,
                credentialsSecretName,
                ...change,
            };
            return openWith({ [cloud]: spec }, secret, { ...patient, onRetry: (failure) => told.push(failure) });
        };

        before(async () => {
            servers = new Servers();
            const port = await freePort();
            const [program, ...args] = emulator.command(await emulator.install(), loopback, port);
            await servers.start(program, args, () => emulator.createBucket(`http://${loopback}:${port}`));
            relay = new Relay(await freePort(), port);
        });
        after(() => servers.end());
        beforeEach(async () => {
            [prefix, told] = [`${randomUUID()}/`, []];
            isolation.setVariables({ GCE_METADATA_HOST: new URL(metadata()).host });
            isolation.hosts = ["store.test"];
            await relay.start();
        });
        afterEach(() => relay.stop());

        /** The relay is back once the pauses since `fail` add up to two minutes. */
        function outage(afterBytes: number, fail: () => void): void {
            relay.after(afterBytes, () => {
                fail();
                const endMs = isolation.elapsedMs + 120_000;
                isolation.onPause = () => isolation.elapsedMs >= endMs && relay.start();
            });
        }

        behavesAsStore(open);

        it("keeps keys with any characters apart", async () => {
            const store = await open();
            const names = [" two words ", "100%", "%2F", "Größe日本", "a+b=c&d", "it's (new)!*", "<a>?#"].sort();
            for (const name of names) await write(store, `${name}/a`);
            assert.deepEqual(await store.list(""), names);
            for (const name of names) assert.equal(await read(store, `${name}/a`), `${name}/a`);
        });

        it("stores objects of several parts, whole or not at all", async () => {
            const store = await open();
            for (const content of [large, large.subarray(0, 2 * partBytes)]) {
                await store.put("large", [content]);
                await assert.rejects(
                    store.put("large", failingAfter(Buffer.from(large).reverse())),
                    /^Error: the source broke$/,
                );
                assert.ok((await buffer((await store.get("large"))!)).equals(content));
            }
            assert.deepEqual([await store.list(""), told, store.pruneUnfinished], [["large"], [], undefined]);
        });

        it("outlasts an outage late in an upload, and sends again only the parts that were under way", async () => {
            const [store, content] = [await open(), Buffer.concat(Array(5).fill(large))];
            outage(8.5 * partBytes, () => relay.stop());
            await store.put("large", [content]);
            assert.ok(relay.bytes < content.length + partsAtOnce * partBytes, `${relay.bytes} bytes`);
            assert.match(told.at(-1)!, /ECONNREFUSED/);
            assert.ok((await buffer((await store.get("large"))!)).equals(content));
        });

        for (const [fault, words] of [
            ["stop", /broke off[^]*ECONNREFUSED/],
            ["swallow", /broke off[^]*no answer/],
        ] as const) {
            it(`resumes a download after the relay ${fault}s for two minutes`, async () => {
                const store = await open();
                await store.put("large", [large]);
                outage(partBytes, () => (relay[fault](), isolation.hurrySockets(200)));
                if (fault === "swallow") isolation.hurrySockets(20);
                assert.ok((await buffer((await store.get("large"))!)).equals(large));
                assert.ok(relay.bytes < large.length + partBytes, `${relay.bytes} bytes`);
                assert.match(told.join("\n"), words);
            });
        }

        it("never joins two versions of an object", async () => {
            const store = await open();
            await store.put("large", [large]);
            relay.after(partBytes, () => relay.stop());
            isolation.onPause = () => relay.start().then(() => store.put("large", [Buffer.from(large).reverse()]));
            await assertStoreError(buffer((await store.get("large"))!), /replaced or deleted \S+large while/);
        });

        it(`never takes a missing ${bucket} for an empty one`, async () => {
            const store = await open({ [bucket]: "other" });
            for (const attempt of [
                () => store.get("a"),
                () => store.list(""),
                () => store.delete("a"),
                () => write(store, "a"),
            ])
                await assertStoreError(attempt(), new RegExp(`answers 404.* Check .*${cloud}\\.${bucket}`));
        });

        it("is listed by the quorate command", async () => {
            await write(await open(), "db/shop/mysql/backups/1/manifest.json", JSON.stringify(aBackup("1")));
            const flags = [flag, `--prefix=${prefix}`, `--endpoint=${emulator.argument(relay.url).endpoint}`];
            const printed = await run([process.execPath, join(__dirname, "../..", bin.quorate), "backups", ...flags], {
                env,
            });
            assert.equal(printed, "db/shop (mysql)\n  1  8.4.10  2.5 MB\n");
        });

        // fake-gcs-server checks no credentials.
        if (cloud !== "azure") return;

        it("fails at once with a wrong key", async () => {
            await assertStoreError(
                write(await open({}, { AZURE_STORAGE_KEY: btoa("wrong") }), "a"),
                /403.* Check the credentials/,
            );
            assert.deepEqual(told, []);
        });

        it("writes, reads and lists with a SAS token that cannot delete", async () => {
            const grant = {
                containerName: "backups",
                permissions: ContainerSASPermissions.parse("rwl"),
                expiresOn: new Date(Date.now() + 3_600_000),
            };
            const sas = generateBlobSASQueryParameters(
                grant,
                new StorageSharedKeyCredential(azuriteAccount.name, azuriteAccount.key),
            );
            const store = await open({}, { AZURE_STORAGE_SAS_TOKEN: `?${sas}` });
            await write(store, "a");
            assert.deepEqual([await read(store, "a"), await store.list("")], ["a", ["a"]]);
            await assertRefusal(store.delete("a"), /^(?!.*sig=).*AuthorizationPermissionMismatch/);
        });
    });
}
