import assert from "node:assert/strict";
import { createAuthority } from "../../agent/adapters/signing";
import { etcdctl, tlsIn } from "../../sandbox/clients/etcdctl";
import { Members } from "../../sandbox/clients/members";
import { Vault } from "../../sandbox/clients/vault";
import { findPod, killContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { suppliedBy } from "../support/certificates";
import { assertHolds, underLoad } from "./support/load";
import { createSecret, OldEtcd } from "./support/old-etcd";
import { scenario } from "./support/scenario";

scenario("take-over", "VaultEtcd takes over an etcd that has CAs of its own, under Vault", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const members = new Members(kubectl, "vault-etcd");
    const [ours, oldName] = [["vault-etcd-0", "vault-etcd-1", "vault-etcd-2"], `old.${namespace}.svc`];
    const takeOver = {
        endpoints: [`https://${oldName}:2379`],
        clientSecretName: "old-client",
        peerCaSecretName: "old-peer-ca",
    };
    // The key of the clients' CA is gone, so the old server certificate is all that there is to serve.
    const tls = { serverSecretName: "old-server", extraNames: [oldName] };
    const program = (args: object) =>
        project.component("VaultEtcd", "vault", { namespace, version: "3.6", tls, ...args });
    let old: OldEtcd;
    let vault: Vault;
    let lock: string;

    /** The lock's key, revision and lease, which change if Vault ever loses it. */
    async function lockOf() {
        const { kvs } = JSON.parse(await old.client("get", "/vault/core/lock", "--prefix", "-w", "json"));
        return JSON.stringify(kvs.map(({ key, create_revision, lease }) => [key, create_revision, lease]));
    }

    async function assertVaultCarriedOn(step: string) {
        assert.equal((await vault.health()).sealed, false);
        assert.ok(await vault.isActive());
        assert.equal(await lockOf(), lock);
        assert.equal(await vault.read("before"), "the take-over");
        await vault.write(step, step);
    }

    it("starts with Vault on a plain etcd", async () => {
        // The key of the peers' CA is gone too, so the old members have been given a second one to trust.
        const [clientCa, peerCa, secondCa] = [
            await createAuthority(),
            await createAuthority(),
            await createAuthority(),
        ];
        const hosts = [`*.old-headless.${namespace}.svc.cluster.local`];
        const server = await suppliedBy(clientCa, [oldName, ...hosts]);
        const [client, peer] = [await suppliedBy(clientCa, [], "vault"), await suppliedBy(peerCa, hosts, "old peer")];
        const files = {
            ...{
                "server.crt": server["tls.crt"],
                "server.key": server["tls.key"],
                "client-ca.crt": clientCa.certificate,
            },
            ...{
                "peer.crt": peer["tls.crt"],
                "peer.key": peer["tls.key"],
                "peer-ca.crt": peerCa.certificate + secondCa.certificate,
            },
        };
        old = new OldEtcd(kubectl, { version: "3.6", clientTls: tlsIn(client), peerTls: true, files });
        await createSecret(kubectl, "old-server", server);
        await createSecret(kubectl, "old-client", client);
        const windows = (pem: string) => pem.replaceAll("\n", "\r\n");
        await createSecret(kubectl, "old-peer-ca", {
            "tls.crt": windows(secondCa.certificate),
            "tls.key": windows(secondCa.key),
            "ca.crt": windows(peerCa.certificate),
        });
        await old.start();
        const storageConfig = `storage "etcd" {
            address = "${old.endpoint}"
            etcd_api = "v3"
            ha_enabled = "true"
            tls_ca_file = "/tls/ca.crt"
            tls_cert_file = "/tls/tls.crt"
            tls_key_file = "/tls/tls.key"
        }`;
        vault = await Vault.start(kubectl, "vault", {
            clientSecretName: "old-client",
            tlsMountPath: "/tls",
            storageConfig,
        });
        await vault.unseal(await vault.initialise());
        await vault.write("before", "the take-over");
        lock = await lockOf();
    });

    it("lists all that stands in the way, and changes nothing", async () => {
        const before = await old.memberList();
        const mistaken = { version: undefined, tls: undefined, takeOver: { ...takeOver, peerCaSecretName: undefined } };
        const output = await program(mistaken).failingUp();
        assert.match(output, /version is 3\.7, but the old cluster runs 3\.6\. Set version to "3\.6"/);
        assert.match(output, /The old peers use TLS\. Give their CA as takeOver\.peerCaSecretName/);
        assert.match(output, /clients would not trust the new members/);
        await old.assertAlone(before);
    });

    it("joins as learners, and takes the lead", async () => {
        await underLoad(old, async () =>
            assert.match(await program({ takeOver }).up(), /then set takeOver\.removeOldMembers/),
        );
        assert.deepEqual(await old.voters(), [...old.names, ...ours]);
        assert.equal((await members.events("LearnerAdded")).length, 3);
        assert.ok(ours.includes(await members.leader()));
        await assertVaultCarriedOn("joined");
    });

    it("refuses in a preview to drop takeOver, or to upgrade", async () => {
        assert.match(
            await program({}).refused("preview"),
            /takeOver is left out, but the old members were never removed/,
        );
        assert.match(
            await program({ takeOver, version: "3.7" }).refused("preview"),
            /joined the old cluster with 3\.6/,
        );
    });

    it("serves the old Service's clients, through the loss of its leader and that one's volume", async () => {
        await underLoad(old, async () => {
            await old.pointServiceAt({ "quorate/cluster": "vault-etcd" });
            const leader = await members.leader();
            killContainer(await findPod(namespace, leader), "etcd");
            await members.loseVolumes(leader);
            await members.leader(leader);
            await members.whole();
        });
        assert.deepEqual(await old.voters(), [...old.names, ...ours]);
        await assertVaultCarriedOn("failed-over");
    });

    it("removes the old members and moves to its own peer TLS, although the update is killed", async () => {
        await underLoad(old, async () => {
            const update = await program({ takeOver: { ...takeOver, removeOldMembers: true } }).startUp();
            await waitFor("an old member to go", 90, async () => (await old.voters()).length < 6);
            await kubectl.run(["delete", "job", "vault-etcd-update", "--wait=false"]);
            await project.killAndUnlock(update);
            await project.up("--refresh");
        });
        assert.deepEqual(await old.voters(), ours);
        await old.stop();
        await assertVaultCarriedOn("removed");
        for (const member of ours) {
            const config = await kubectl.run(["exec", member, "-c", "agent", "--", "cat", "/run/quorate/etcd.json"]);
            const security = JSON.parse(config)["peer-transport-security"];
            assert.deepEqual(
                [security["cert-file"], security["trusted-ca-file"]],
                ["/run/quorate/peer.pem", "/run/quorate/authorities.pem"],
            );
        }
    });

    it("is an ordinary cluster without takeOver, which still lets in the old CA's clients", async () => {
        const before = await members.incarnations();
        const both = await kubectl.secret("vault-etcd-client-tls");
        await kubectl.run(["delete", "secret", "old-peer-ca"]);
        await program({ tls: { extraNames: [oldName] } }).up();
        assert.deepEqual(await members.incarnations(), before);
        await project.expectNoDiff();

        const [ca, cert, key] = ["-ca.crt", ".crt", ".key"].map((end) => both[`etcd-client${end}`]);
        const oldClient = { ...tlsIn(await kubectl.secret("old-client")), ca };
        for (const [index, member] of ours.entries()) {
            const url = `https://${member}.vault-etcd.${namespace}.svc:2379`;
            const client = index === 0 ? oldClient : { ca, cert, key };
            let keys = "";
            // The members' names may be in the DNS cache with their addresses from before the restarts.
            await waitFor(`the address of ${member}`, 40, async () =>
                Boolean((keys = await etcdctl(url, client, ["get", "/load/", "--prefix", "--keys-only"]))),
            );
            assertHolds(member, keys.match(/\d+/g), old.acknowledged);
        }
    });
});
