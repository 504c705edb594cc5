import assert from "node:assert/strict";
import { findPod, killContainer } from "../../sandbox/faults";
import { enforceNetworkPolicies } from "../../sandbox/network-policies";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { underLoad } from "./support/load";
import { OldEtcd } from "./support/old-etcd";
import { scenario } from "./support/scenario";

scenario("abandon", "a take-over of a plain etcd 3.5 that is abandoned twice, under network policies", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const old = new OldEtcd(kubectl, { version: "3.5" });
    const etcd = new Etcd(kubectl, "db", "http");
    const ours = ["db-0", "db-1", "db-2"];
    const program = (takeOver: object = {}, flags: object = {}) =>
        project.component("EtcdCluster", "db", {
            namespace,
            version: "3.6",
            tls: { enabled: false },
            // A member that restarts under the writer then needs a snapshot, as it would under a real load.
            extraFlags: { "snapshot-count": 10, "snapshot-catchup-entries": 10, ...flags },
            networkPolicy: { clients: [{ cidr: "0.0.0.0/0" }] },
            takeOver: { endpoints: [old.endpoint], ...takeOver },
        });
    let original: object;

    it("refuses while the old members cannot reach the new ones", async () => {
        await old.start();
        original = await old.memberList();
        s.atEnd(await enforceNetworkPolicies());
        const own = { matchLabels: { app: "old" } };
        const egress = [{ to: [{ podSelector: own }] }, { ports: [{ protocol: "UDP", port: 53 }] }];
        const spec = { podSelector: own, policyTypes: ["Egress"], egress };
        await kubectl.apply({
            apiVersion: "networking.k8s.io/v1",
            kind: "NetworkPolicy",
            metadata: { name: "old" },
            spec,
        });
        assert.match(await program().failingUp(), /old-\d, \S+, \S+ cannot reach http:\/\/db-0\.db-peer/);
        await old.assertAlone(original);
        await kubectl.run(["delete", "networkpolicy", "old"]);
    });

    it("joins, although Pulumi and the Job's agent are killed midway", async () => {
        await underLoad(old, async () => {
            const update = await program().startUp();
            await waitFor("a learner", 90, async () => (await etcd.events("LearnerAdded")).length > 0);
            const [job] = await kubectl.list<any>("pods", "quorate/agent=db");
            killContainer(await findPod(namespace, job.metadata.name), "update");
            await project.killAndUnlock(update);
            await project.up();
        });
        assert.deepEqual(await old.voters(), [...ours, ...old.names]);
    });

    it("is abandoned by takeOver.abandon", async () => {
        await underLoad(old, () => program({ abandon: true }).up());
        assert.deepEqual(await etcd.names(), []);
        await old.assertAlone(original);
    });

    it("leaves no alarm of a new member's behind", async () => {
        const small = { "quota-backend-bytes": 2 ** 24 };
        await program({}, small).up();
        const [value, mostPuts] = ["x".repeat(120_000), 200];
        const fill = async () => {
            for (let count = 0; count < mostPuts; count++) await old.on("old-0", "put", "/large", value);
        };
        await assert.rejects(fill(), /database space exceeded/);
        await program({ abandon: true }, small).up();
        await old.assertAlone(original);
    });

    it("begins again, and brings back a member that a hook has removed", async () => {
        await underLoad(old, async () => {
            await program().up();
            const [follower] = await etcd.followers();
            const { id } = (await old.memberList()).find(({ name }) => name === follower);
            await waitFor("etcd to allow a removal", 20, async () => Boolean(await old.client("member", "remove", id)));
            await waitFor("the member to be back", 90, async () => (await old.voters()).includes(follower));
            await etcd.whole();
        });
        assert.match((await etcd.events("Restarting")).at(-1), /taken off the member list/);
    });

    it("is abandoned by a destroy, in which the voters leave before they stop", async () => {
        const { longestGapMs } = await underLoad(old, () => project.destroy());
        assert.deepEqual(await etcd.names(), []);
        await old.assertAlone(original);
        assert.ok(longestGapMs < 30_000);
    });

    it("takes over on the volumes that were left, and moves the peers to TLS", async () => {
        await underLoad(old, async () => {
            await program().up();
            await old.pointServiceAt({ "quorate/cluster": "db" });
            await program({ removeOldMembers: true }).up();
        });
        const urls = (await old.memberList()).map(({ peerUrl }) => peerUrl);
        assert.deepEqual(
            urls,
            ours.map((member) => `https://${member}.db-peer.${namespace}.svc:2380`),
        );
        await etcd.verify(old.acknowledged);
    });
});
