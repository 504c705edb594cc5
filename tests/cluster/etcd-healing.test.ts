import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { closeSync, existsSync, openSync, readdirSync, writeSync } from "node:fs";
import { join } from "node:path";
import { claimDirectory, cutNetwork, findPod, killContainer, stopApiServer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { during, emptyVolumeInPlace, withholdPods } from "./support/faults";
import { assertNoneFailed, underLoad } from "./support/load";
import { scenario } from "./support/scenario";

scenario("etcd-healing", "etcd with nobody running Pulumi", (s) => {
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    const quota = 16 * 2 ** 20;
    const args = { namespace: s.namespace, extraFlags: { "quota-backend-bytes": quota } };
    let clusterId: string;

    it("starts three members", async () => {
        await project.component("EtcdCluster", "db", args).up();
        clusterId = await etcd.clusterId();
        assert.deepEqual(Object.keys(await etcd.memberList()).sort(), ["db-0", "db-1", "db-2"]);
    });

    it("keeps its membership and data while each pod in turn is deleted", async () => {
        const before = await etcd.memberList();
        const tally = await underLoad(etcd, async () => {
            for (const member of await etcd.names()) {
                await etcd.delete(member);
                await etcd.whole();
            }
        });
        assert.deepEqual(await etcd.memberList(), before);
        assertNoneFailed(tally);
    });

    for (const [who, choose] of Object.entries({
        "the first member": async () => "db-0",
        "the leader": () => etcd.leader(),
    })) {
        it(`replaces ${who} as a learner when its volume is lost`, async () => {
            const member = await choose();
            const before = await etcd.memberList();
            await underLoad(etcd, async () => {
                await etcd.loseVolumes(member);
                await etcd.whole();
            });
            assert.notEqual((await etcd.memberList())[member].id, before[member].id);
            assert.match((await etcd.events("LearnerAdded")).at(-1), new RegExp(member));
            assert.match((await etcd.events("Promoted")).at(-1), new RegExp(member));
            assert.equal(await etcd.clusterId(), clusterId);
        });
    }

    it("sets a corrupt member's data aside and rejoins it", async () => {
        const [member] = await etcd.followers();
        const volume = await claimDirectory(s.namespace, `data-${member}`);
        await underLoad(etcd, async () => {
            const log = join(volume, "data", "member", "wal");
            const file = openSync(
                join(
                    log,
                    readdirSync(log).find((name) => name.endsWith(".wal")),
                ),
                "r+",
            );
            writeSync(file, randomBytes(512), 0, 512, 100);
            closeSync(file);
            killContainer(await findPod(s.namespace, member), "etcd");
            await waitFor("the data to be set aside", 90, () => existsSync(join(volume, "set-aside")));
            await etcd.whole();
        });
        const [kept] = readdirSync(join(volume, "set-aside"));
        assert.ok(existsSync(join(volume, "set-aside", kept, "member", "snap", "db")));
    });

    it("rebuilds a member whose volume is emptied under its running pod", async () => {
        const [member] = await etcd.followers();
        await underLoad(etcd, () => emptyVolumeInPlace(etcd, member, "etcd"));
    });

    it("comes back as the same cluster when all pods are deleted at once, and the record with them", async () => {
        const before = await etcd.memberList();
        await underLoad(etcd, async () => {
            const release = await withholdPods(s, ["db-0", "db-1", "db-2"]);
            await etcd.delete(...(await etcd.names()));
            await s.kubectl.run(["patch", "configmap", "db-state", "--type=merge", "-p", '{"data":{"record":null}}']);
            await release();
            await etcd.whole();
        });
        assert.deepEqual(await etcd.memberList(), before);
        assert.equal(await etcd.clusterId(), clusterId);
        assert.equal((await etcd.events("Founded")).length, 1);
    });

    it("has an empty member that cannot reach its peers wait, and say for whom", async () => {
        const peers = await Promise.all(["db-1", "db-2"].map((member) => findPod(s.namespace, member)));
        await underLoad(etcd, async () => {
            await during(
                () => Promise.all(peers.map((peer) => cutNetwork(peer, { keepControlPlane: true }))),
                async () => {
                    await etcd.loseVolumes("db-0");
                    await etcd.says("db-0", /no current data, and is waiting for a majority of db-1, db-2/);
                    assert.ok(!existsSync(join(await claimDirectory(s.namespace, "data-db-0"), "data")));
                },
            );
            await etcd.whole();
        });
        assert.equal(await etcd.clusterId(), clusterId);
    });

    it("keeps serving with the API server down, even when the leader is killed", async () => {
        const leader = await findPod(s.namespace, await etcd.leader());
        const before = await etcd.incarnations();
        await underLoad(etcd, async (writer) => {
            await during(stopApiServer, async () => {
                await writer.advances();
                killContainer(leader, "etcd");
                await writer.advances();
            });
            // Until the kubelet has caught up, the pod's status is the one from before the kill.
            await waitFor(
                "the restart",
                60,
                async () => (await etcd.incarnations())[leader.name] !== before[leader.name],
            );
            await etcd.whole();
        });
    });

    it("clears a NOSPACE alarm once space can be reclaimed, defragmenting the leader last", async () => {
        // Larger values would leave so many free pages that the agent could clear the alarm with nothing deleted.
        const value = "x".repeat(100_000);
        await assert.rejects(async () => {
            for (let count = 0; count < 200; count++) await etcd.client(["put", `/bulk/${count}`], value);
        }, /database space exceeded/);
        // A member's first rejected write raises an alarm of its own, and that write would make etcd count its free pages.
        for (const member of await etcd.names()) {
            await assert.rejects(etcd.on(member, "put", "/refused", value), /database space exceeded/);
            await etcd.says(member, /refusing writes/);
        }
        const leader = await etcd.leader();
        const before = await etcd.incarnations();
        assert.deepEqual(await etcd.events("Defragmented"), []);

        const { header } = JSON.parse(await etcd.client(["del", "/bulk/", "--prefix", "-w", "json"]));
        await etcd.client(["compact", String(header.revision)]);
        await waitFor("the alarms to be cleared", 90, async () => !(await etcd.status(leader)).errors);
        assert.equal(await etcd.client(["put", "/after", "1"]), "OK");

        // The members' files differ in size, so the alarm may be cleared before the smaller ones have had their turn.
        await waitFor(
            "each member to be defragmented",
            60,
            async () => (await etcd.events("Defragmented")).length >= 3,
        );
        const order = await etcd.events("Defragmented");
        assert.equal(order.length, 3);
        assert.match(order[2], new RegExp(leader));
        for (const member of await etcd.names()) assert.ok((await etcd.status(member)).dbSize < quota / 2);
        assert.deepEqual(await etcd.incarnations(), before);
        await etcd.whole();
        await etcd.verify(etcd.acknowledged);
    });

    it("shows no diff after all that", () => project.expectNoDiff());

    it("waits after a lost majority, and recovers from the survivor only when asked, once", async () => {
        await etcd.loseVolumes("db-0", "db-1");
        await etcd.says("db-0", /waiting for .*triggers\.recover/);
        await assert.rejects(
            etcd.on("db-2", "put", "/refused", "1", "--command-timeout=2s"),
            /deadline exceeded|no leader|timed out/,
        );

        await project.component("EtcdCluster", "db", { ...args, triggers: { recover: "once" } }).up();
        await underLoad(etcd, async () => {});
        assert.deepEqual(await etcd.events("Recovering"), [
            "Recovering from the data of db-2, as triggers.recover asks.",
        ]);

        await etcd.loseVolumes("db-1", "db-2");
        const again = { ...args, timeoutSeconds: 30, triggers: { recover: "once" } };
        assert.match(
            await project.component("EtcdCluster", "db", again).failingUp(),
            /waiting for db-1 .*triggers\.recover/,
        );
        assert.equal((await etcd.events("Recovering")).length, 1);
    });
});
