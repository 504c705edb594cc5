import assert from "node:assert/strict";
import { createAuthority } from "../../agent/adapters/signing";
import { tlsIn } from "../../sandbox/clients/etcdctl";
import { waitFor } from "../../sandbox/support/wait";
import { suppliedBy } from "../support/certificates";
import { Etcd } from "./support/etcd";
import { underLoad } from "./support/load";
import { createSecret, OldEtcd } from "./support/old-etcd";
import { scenario } from "./support/scenario";

scenario(
    "take-lost",
    "EtcdLockserver takes over an etcd with logins by certificate, which is deleted too early",
    (s) => {
        const { kubectl, namespace } = s;
        const project = s.project();
        const etcd = new Etcd(kubectl, "topo");
        const oldName = `old.${namespace}.svc`;
        const program = (takeOver: object = {}, args: object = {}) =>
            project.component("EtcdLockserver", "topo", {
                ...{ namespace, version: "3.6", auth: { enabled: true } },
                tls: { enabled: true, caSecretName: "old-ca", extraNames: [oldName] },
                takeOver: { endpoints: [`https://${oldName}:2379`], clientSecretName: "old-client", ...takeOver },
                ...args,
            });
        let old: OldEtcd;

        it("refuses a CA of its own, and joins once it is given the old one", async () => {
            const ca = await createAuthority();
            const server = await suppliedBy(ca, [oldName, `*.old-headless.${namespace}.svc.cluster.local`]);
            const client = await suppliedBy(ca, [], "admin");
            const files = {
                "server.crt": server["tls.crt"],
                "server.key": server["tls.key"],
                "client-ca.crt": ca.certificate,
            };
            old = new OldEtcd(kubectl, { version: "3.6", clientTls: tlsIn(client), files });
            await createSecret(kubectl, "old-ca", { "tls.crt": ca.certificate, "tls.key": ca.key });
            await createSecret(kubectl, "old-client", client);
            await old.start();
            for (const user of ["root", "admin"]) {
                await old.client("user", "add", user, "--no-password");
                await old.client("user", "grant-role", user, "root");
            }
            await old.client("auth", "enable");

            assert.match(
                await program({}, { tls: { enabled: true } }).failingUp(),
                /clients would not trust the new members/,
            );
            await underLoad(old, async () => {
                await program().up();
                await old.pointServiceAt({ "quorate/cluster": "topo" });
            });
        });

        it("recovers without the old members only together with the second step", async () => {
            await old.stop();
            const triggers = { recover: "1" };
            assert.match(await program({}, { triggers }).failingUp(), /set takeOver\.removeOldMembers too/);
            await program({ removeOldMembers: true }, { triggers }).up();
            await waitFor("the old Service", 20, async () => (await old.voters()).join() === "topo-1,topo-2,topo-3");
            await etcd.verify(old.acknowledged);
            assert.equal(await etcd.client(["put", "/by-the-client-secret", "1"]), "OK");
        });
    },
);
