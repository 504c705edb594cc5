// These texts are in users' backup stores. Never edit one: add a sample for a new format beside it.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { backupFolderOf, candidatesFor, clusterFolderOf, locate, readCatalog } from "../../agent/backup/catalog";
import { Passphrase } from "../../agent/backup/encryption";
import { prunable } from "../../agent/backup/prune";
import { historyOf, restoreKey } from "../../agent/core/record";
import {
    firstBeyond,
    type Head,
    logsOf,
    readArchive,
    readSegment,
} from "../../agent/engines/mysql/backup/binlog-catalog";
import { chooseRange } from "../../agent/engines/mysql/backup/ranges";
import { shipmentsFor } from "../../agent/engines/mysql/backup/shipper";
import { MemoryStore, contentOfObject } from "./support/archive";
import { aRecord } from "./support/cluster";

const manifest = `{
  "format": 1,
  "id": "20300101T030000Z-ab12",
  "engine": "mysql",
  "version": "8.4.10",
  "clusterId": "6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162 2026-01-01T00:00:00.000Z",
  "history": "f94bbf91a198eda3",
  "member": "shop-mysql-2",
  "startedAt": "2030-01-01T03:00:00.120Z",
  "finishedAt": "2030-01-01T03:00:21.480Z",
  "position": "6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162:1-40",
  "data": {
    "file": "data.tar.gz.enc",
    "compression": "gzip",
    "bytes": 40,
    "sha256": "6bbd3ca039b6c0006d31322ac3f4ba5fc847408c42d578dce389c88efd1ace03",
    "encryption": {
      "salt": "34ac85ba3c8dc13d190ae0f2deac6436",
      "keyCheck": "d1c98f663de3f39e",
      "mac": "86f5c0eebda6341ac3c8d2fa67cbd141b1155b4ce34083b483a719641ef3b128"
    }
  },
  "verifiedAt": "2030-01-01T03:00:40.000Z"
}
`;
const encrypted = "eiJz8WJAch8iLPxEmKbm9YRN4rrB6wpN8wYoXuPjvYi7TBXCzbRypA==";

const failedManifest = `{"format":1,"id":"20300102T030000Z-cd34","engine":"mysql","version":"8.4.10",
"clusterId":"6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162 2026-01-01T00:00:00.000Z","history":"f94bbf91a198eda3",
"member":"shop-mysql-2","startedAt":"2030-01-02T03:00:00.000Z","finishedAt":"2030-01-02T03:00:20.000Z",
"position":"6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162:1-45",
"data":{"file":"data.tar.zst","compression":"zstd","bytes":9,"sha256":"00"},"verificationFailure":"corrupt"}`;

const segment = `{"format":1,"before":"6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162:1-38",
"after":"6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162:1-45",
"data":{"file":"0000000007-a1b2c3.binlog.zst","compression":"zstd","bytes":9,"sha256":"00"}}`;

const head = `{"format":1,"runs":[{"first":0,"end":8,"before":"","after":"6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162:1-45",
"through":"2030-01-01T09:00:00.000Z"}],
"cursor":{"volume":"v1","file":"binlog.000002","offset":4711,"executed":"6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162:1-45"}}`;

describe("a backup store of format 1", () => {
    const group = "6f1c2a9e-0b7d-4c55-9a53-1d2e3f405162";
    const store = new MemoryStore({
        "db/shop/mysql/backups/20300101T030000Z-ab12/manifest.json": manifest,
        "db/shop/mysql/backups/20300102T030000Z-cd34/manifest.json": failedManifest,
        "db/shop/mysql/binlogs/f94bbf91a198eda3/0000000007.json": segment,
        "db/shop/mysql/binlogs/f94bbf91a198eda3/head.json": head,
    });
    store.objects.set("db/shop/mysql/backups/20300101T030000Z-ab12/data.tar.gz.enc", Buffer.from(encrypted, "base64"));
    const clusterFolder = clusterFolderOf("db/shop", "mysql");

    it("gives its latest good backup to whoever has the passphrase", async () => {
        assert.equal(await locate(store, "mysql", { store: {}, cluster: "shop" }, "elsewhere"), "db/shop");
        const { id, data } = candidatesFor(undefined, await readCatalog(store, clusterFolder)).at(-1)!;
        const repository = { store, compression: "zstd", passphrase: new Passphrase("correct horse") } as const;
        assert.equal(
            String(await contentOfObject(repository, backupFolderOf(clusterFolder, id), data)),
            "the data of a backup",
        );
    });

    it("refuses data that is altered together with its checksum", async () => {
        const { data } = JSON.parse(manifest);
        // gzip ignores that byte.
        const altered = Buffer.from(encrypted, "base64").fill(0, 4, 5);
        const repository = {
            store: new MemoryStore(),
            compression: "zstd",
            passphrase: new Passphrase("correct horse"),
        } as const;
        repository.store.objects.set(data.file, altered);
        const sha256 = createHash("sha256").update(altered).digest("hex");
        await assert.rejects(contentOfObject(repository, "", { ...data, sha256 }), /its checksum differs/);
    });

    it("keeps its only good backup", async () => {
        const { backups } = await readCatalog(store, clusterFolder);
        assert.deepEqual(
            [
                backups.length,
                prunable(backups, `${group} 2026-01-01T00:00:00.000Z`, { keep: 1, verify: false }, new Date()),
            ],
            [2, []],
        );
    });

    it("leads from that backup to the logs that follow it", async () => {
        const [archive, { backups }] = [
            await readArchive(store, clusterFolder),
            await readCatalog(store, clusterFolder),
        ];
        const { backup, run } = chooseRange(
            archive,
            { candidates: backups, backups },
            "2030-01-01T08:00:00.000Z",
            false,
        );
        const folder = logsOf(clusterFolder, backup.history);
        const next = await readSegment(store, folder, await firstBeyond(store, folder, run, backup.position!));
        assert.deepEqual([next?.before, next?.data.file], [`${group}:1-38`, "0000000007-a1b2c3.binlog.zst"]);
    });

    it("is where its cluster goes on shipping", () => {
        assert.equal(historyOf(aRecord({ id: group, bootstrappedAt: "2026-01-01T00:00:00.000Z" })), "f94bbf91a198eda3");
        const files = [{ name: "binlog.000002", bytes: 5000, before: "", after: `${group}:1-46` }];
        assert.equal(shipmentsFor(JSON.parse(head) as Head, "v1", { at: "", files })[0]?.from, 4711);
    });

    it("is still recognised by the clusters that were restored from it, whose updates would otherwise fail", () => {
        const plans = [{}, { backup: "20300101T000000Z-ab12", until: "latest" }, { file: "a.sql" }];
        assert.deepEqual(
            plans.map((plan) => restoreKey({ store: {}, cluster: "db/shop", ...plan })),
            ["9f6a33526ceb35c8", "7166bdfdbd440bdd", "126fdad215e68961"],
        );
    });
});
