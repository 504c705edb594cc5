import assert from "node:assert/strict";
import { fillVolume } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { unhurried } from "./support/both";
import { Etcd } from "./support/etcd";
import { outlastsFaultOnLeader } from "./support/etcd-leader";
import { withholdPods } from "./support/faults";
import { underLoad } from "./support/load";
import { scenario } from "./support/scenario";

scenario("etcd-space", "etcd as its database and its disk fill", (s) => {
    const { namespace } = s;
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    etcd.manner = unhurried;
    const quota = 224 * 2 ** 20;

    async function fill(prefix: string, megabytes: number, each = 5) {
        const value = "x".repeat(each * 2 ** 20);
        for (let count = 0; count < megabytes / each; count++)
            await etcd.client(
                ["put", `${prefix}${count}`, "--max-request-bytes=8000000", "--command-timeout=30s"],
                value,
            );
    }

    async function discard(prefix: string) {
        const { header } = JSON.parse(await etcd.client(["del", prefix, "--prefix", "-w", "json"]));
        await etcd.client(["compact", String(header.revision)]);
    }

    const takesWrites = () => waitFor("a write", 90, async () => (await etcd.client(["put", "/after", "1"])) === "OK");

    it("starts three members", async () => {
        const extraFlags = { "quota-backend-bytes": quota, "max-request-bytes": 8_000_000 };
        const storage = { className: "sized", size: "2Gi" };
        await project.component("EtcdCluster", "db", { namespace, extraFlags, storage }).up();
    });

    it("keeps a 5-second lease alive while each member restarts to defragment a large database", async () => {
        await fill("/kept/", 70);
        await fill("/bulk/", 80);
        const [leader, before] = [await etcd.leader(), await etcd.incarnations()];
        const [, lease] = /lease (\w+) granted/.exec(await etcd.client(["lease", "grant", "5"]));
        // etcdctl ends when the lease does.
        const keptAlive = etcd.client(["lease", "keep-alive", lease]);
        await underLoad(etcd, async () => {
            await discard("/bulk/");
            await waitFor("three defragmentations", 180, async () => (await etcd.events("Defragmented")).length >= 3);
            await etcd.whole();
        });
        assert.match(await etcd.client(["lease", "revoke", lease]), /revoked/);
        await keptAlive;

        const order = await etcd.events("Defragmenting");
        assert.equal(order.length, 3);
        assert.match(order[2], new RegExp(`^${leader} `));
        for (const [member, incarnation] of Object.entries(await etcd.incarnations())) {
            assert.notEqual(incarnation, before[member]);
            assert.ok((await etcd.status(member)).dbSize < quota / 2);
        }
    });

    it("clears a NOSPACE alarm while a member is down", async () => {
        const [absent] = await etcd.followers();
        const release = await withholdPods(s, [absent]);
        await etcd.delete(absent);
        await assert.rejects(fill("/bulk/", 300), /database space exceeded/);
        await etcd.says(await etcd.leader(), /refusing writes: delete keys/);

        await discard("/bulk/");
        const discardedAt = performance.now();
        await takesWrites();
        console.log(`      writes resume after ${Math.round(performance.now() - discardedAt)} ms`);

        // The member that returns replays the writes, and so fills and defragments its own file.
        await release();
        await etcd.whole();
        await waitFor(`${absent} to be defragmented`, 90, async () => {
            return (await etcd.events("Defragmented")).filter((message) => message.includes(absent)).length >= 2;
        });
        await etcd.whole();
        await takesWrites();
    });

    it("defragments a file near the quota after a compaction that no write follows", async () => {
        const sizes = async () =>
            Promise.all((await etcd.names()).map(async (member) => (await etcd.status(member)).dbSize));
        for (let round = 0; Math.min(...(await sizes())) <= quota * 0.8; round++) await fill(`/bulk/${round}/`, 10, 1);
        // Small values use up the free pages that large ones leave, which alone could call for a defragmentation.
        await fill("/bulk/small/", 12, 0.25);
        await etcd.client(["del", "/kept/", "--prefix"]);
        await discard("/bulk/");
        await waitFor("three small files", 90, async () => Math.max(...(await sizes())) < quota / 2);
        await etcd.whole();
    });

    it("moves the leadership off a full disk, and keeps that member's data", async () => {
        await outlastsFaultOnLeader(etcd, async (leader, check) => {
            const free = await fillVolume(namespace, `data-${leader}`);
            await check();
            // etcd goes on in the space that it has allocated, until a write needs more.
            const value = "x".repeat(1_000_000);
            await waitFor(`etcd to stop on ${leader}`, 60, async () => {
                await etcd.client(["put", "/more"], value);
                return (
                    (await s.kubectl.pod(leader)).status.containerStatuses.find(({ name }) => name === "etcd")
                        .restartCount > 0
                );
            });
            await check();
            await free();
            // etcd may just have stopped again, and its pod is then ready for a moment longer.
            await waitFor(`${leader} to serve`, 150, () => etcd.on(leader, "put", "/back", "1"));
        });
        assert.deepEqual(await etcd.events("DataSetAside"), []);
    });
});
