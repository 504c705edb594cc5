import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer, json } from "node:stream/consumers";
import { Backups } from "../../sandbox/clients/backups";
import type { S3Server } from "../../sandbox/clients/s3";
import { Vault, type VaultKeys } from "../../sandbox/clients/vault";
import { claimDirectory } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { addClaim } from "./support/claims";
import { Etcd } from "./support/etcd";
import { listBackups, startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("etcd-backup", "etcd's backups and restores", (s) => {
    const doomed = s.kubectl.in(`${s.namespace}-old`);
    const [source, target] = [s.project(), s.project()];
    const etcd = new Etcd(doomed, "vault-etcd");
    const backups = new Backups(doomed, "vault-etcd");
    const folder = `a b/${doomed.namespace}/vault-etcd/etcd/backups/`;
    const encryption = {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "key" },
        stringData: { key: "open sesame" },
    };
    let s3: S3Server;
    let keys: VaultKeys;
    let kept: string[];
    let revision: number;
    let snapshot: Buffer;
    let restore: object;

    it("fails the update that sets a store which refuses the credentials, and restarts nothing when that is corrected", async () => {
        [s3] = await Promise.all([startS3(s), s.addNamespace(doomed.namespace)]);
        const store = { ...(await s3.argumentFor(doomed)), prefix: "/a b" };
        const stringData = { AWS_ACCESS_KEY_ID: s3.keys.accessKeyId, AWS_SECRET_ACCESS_KEY: "wrong" };
        await doomed.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "wrong" }, stringData });
        await doomed.apply(encryption);
        const withStore = (s3: object) =>
            source.component("VaultEtcd", "vault", {
                namespace: doomed.namespace,
                backup: { s3, keep: 2, verify: true, encryptionSecretName: "key" },
            });
        // A first update could fail on the store before it had asked for the members.
        await source.component("VaultEtcd", "vault", { namespace: doomed.namespace }).up();
        const before = await etcd.incarnations();
        assert.match(
            await withStore({ ...store, credentialsSecretName: "wrong" }).failingUp(),
            /s3:\/\/backups\/a b\/ .* answers 403 \(SignatureDoesNotMatch.*Check the credentials/,
        );
        await withStore(store).up();
        assert.deepEqual(await etcd.incarnations(), before);
    });

    it("takes verified backups from a follower on request, and keeps the newest two", async () => {
        const first = await backups.unasked();
        const vault = await Vault.start(doomed, "vault", await source.outputs());
        keys = await vault.initialise();
        await vault.unseal(keys);
        await vault.write("plan", "attack at dawn");
        await vault.stop();
        kept = [await backups.take(), await backups.take()];
        assert.deepEqual(await s3.store.list(folder).then((ids) => ids.filter((id) => id !== first)), kept);
        assert.deepEqual(await s3.store.list(`${folder}${first}/`), []);
        assert.match(
            (await etcd.events("BackupTaken")).at(-1),
            new RegExp(`taken from (${(await etcd.followers()).join("|")}),`),
        );
        assert.match((await etcd.events("BackupVerified")).at(-1), /read \d\d+ keys/);

        const status = await backups.status();
        assert.equal(status.lastVerifiedBackup, status.lastBackup);
        assert.ok(Date.now() - Date.parse(status.lastBackup) < 60_000);
        const listed = kept.map((id) => `  ${id}  3.7.5  [\\d.]+ MB  encrypted  verified\n`).join("");
        assert.match(
            await listBackups(s3, "--prefix=a b"),
            new RegExp(`^${doomed.namespace}/vault-etcd \\(etcd\\)\n${listed}$`),
        );
        await source.expectNoDiff();
    });

    it("says so when the store refuses a backup, and leaves the older backups intact", async () => {
        const { lastBackup } = await backups.status();
        await doomed.run(["patch", "secret", "s3", "-p", '{"stringData":{"AWS_SECRET_ACCESS_KEY":"revoked"}}']);
        await assert.rejects(backups.take(), /s3:\/\/backups.* answers 403/);
        assert.match((await etcd.events("BackupFailed")).join(), /answers 403/);
        assert.equal((await backups.status()).lastBackup, lastBackup);
    });

    it("restores nothing from an altered or a truncated backup, or with no key", async () => {
        const leader = await etcd.leader();
        revision = (await etcd.status(leader)).header.revision;
        await etcd.on(leader, "put", "/moved", "in");
        await etcd.on(leader, "snapshot", "save", "/var/lib/etcd/plain.db");
        snapshot = readFileSync(join(await claimDirectory(doomed.namespace, `data-${leader}`), "plain.db"));
        await doomed.run(["delete", "namespace", doomed.namespace, "--wait=false"]);

        await s.kubectl.apply(encryption);
        restore = {
            s3: { ...(await s3.argumentFor(s.kubectl)), prefix: "a b/" },
            cluster: "vault-etcd",
            encryptionSecretName: "key",
        };
        const key = `${folder}${kept[0]}/snapshot.db.zst.age`;
        const whole = await buffer(await s3.store.get(key));
        const attempt = (more: object) =>
            target
                .component("VaultEtcd", "second", {
                    namespace: s.namespace,
                    restore: { ...restore, backup: kept[0], ...more },
                })
                .failingUp();
        assert.match(
            await attempt({ encryptionSecretName: undefined }),
            /Nothing was restored\. .* is encrypted\. Name the Secret/,
        );
        await s3.store.put(key, [whole.subarray(0, -1), Buffer.of(whole.at(-1) ^ 1)]);
        assert.match(await attempt({}), /Nothing was restored\. .* is truncated or altered/);
        await s3.store.put(key, [whole.subarray(0, 1000)]);
        assert.match(await attempt({}), /is truncated or altered: it has 1000 bytes/);
        assert.deepEqual(await new Etcd(s.kubectl, "second-etcd").events("Founded"), []);
    });

    it("gives Vault its secret back after the whole namespace was deleted, under another name", async () => {
        await doomed.run(["wait", "--for=delete", `namespace/${doomed.namespace}`, "--timeout=120s"]);
        await target.component("VaultEtcd", "second", { namespace: s.namespace, restore }).up();
        const restored = new Etcd(s.kubectl, "second-etcd");
        const { startedAt } = (await json(await s3.store.get(`${folder}${kept[1]}/manifest.json`))) as any;
        assert.deepEqual(await restored.events("Restored"), [
            `Bootstrapped the cluster from the backup ${kept[1]} of ${doomed.namespace}/vault-etcd, with the writes up to ${startedAt}.`,
        ]);
        assert.equal(Object.keys(await restored.memberList()).length, 3);
        assert.ok((await restored.status("second-etcd-2")).header.revision > revision + 900_000_000);
        await assert.rejects(restored.on("second-etcd-0", "get", "/", `--rev=${revision}`), /compacted/);

        const vault = await Vault.start(s.kubectl, "vault", await target.outputs());
        await vault.unseal(keys);
        assert.equal(await vault.read("plan"), "attack at dawn");
        await vault.write("plan", "retreat");
        await target
            .component("VaultEtcd", "second", { namespace: s.namespace, restore, triggers: { retry: "1" } })
            .up();
        assert.equal(await vault.read("plan"), "retreat");
    });

    it("never overwrites data with another restore", async () => {
        const other = { namespace: s.namespace, restore: { ...restore, backup: kept[0] } };
        assert.match(
            await target.component("VaultEtcd", "second", other).failingUp(),
            /a restore never overwrites data/,
        );
    });

    it("moves in from a plain snapshot on a claim, and backs up there on a schedule", async () => {
        const store = await addClaim(s.kubectl, "store");
        writeFileSync(join(store, "plain.db"), snapshot);
        const args = {
            namespace: s.namespace,
            replicas: 1,
            restore: { volumeClaimName: "store", file: "plain.db" },
            backup: { volumeClaimName: "store", schedule: "* * * * *" },
        };
        await s.project().component("EtcdLockserver", "topo", args).up();
        assert.equal(await new Etcd(s.kubectl, "topo", "http").client(["get", "/moved", "--print-value-only"]), "in");
        const listed = async () => (await new Backups(s.kubectl, "topo").status()).backups?.match(/\n/g).length;
        await waitFor("the unasked backup, and a scheduled one", 120, async () => (await listed()) > 1);
        const [id] = readdirSync(join(store, s.namespace, "topo", "etcd", "backups"));
        assert.deepEqual(readdirSync(join(store, s.namespace, "topo", "etcd", "backups", id)), [
            "manifest.json",
            "snapshot.db.zst",
        ]);
    });
});
