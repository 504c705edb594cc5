import assert from "node:assert/strict";
import { findPod, killContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { assertNoneFailed, underLoad } from "./support/load";
import { scenario } from "./support/scenario";

scenario("etcd-scaling", "etcd resized by pulumi up under live traffic", (s) => {
    const project = s.project();
    const etcd = new Etcd(s.kubectl, "db");
    const sized = (replicas: number) => project.component("EtcdCluster", "db", { namespace: s.namespace, replicas });
    let clusterId: string;

    async function resize(replicas: number, update: () => Promise<unknown> = () => sized(replicas).up()) {
        const before = await etcd.incarnations();
        const tally = await underLoad(etcd, async () => {
            await update();
            await etcd.whole(replicas, 20);
        });
        assertNoneFailed(tally);
        assert.equal((await etcd.incarnations())["db-0"], before["db-0"]);
        assert.equal(await etcd.clusterId(), clusterId);
    }

    it("starts with one member", async () => {
        await sized(1).up();
        clusterId = await etcd.clusterId();
        assert.deepEqual(await etcd.names(), ["db-0"]);
    });

    it("grows to 3 through learners, one at a time", async () => {
        await resize(3);
        assert.deepEqual(await etcd.events("Promoted"), ["Promoted db-1 to a voter.", "Promoted db-2 to a voter."]);
    });

    it("grows to 5, although Pulumi and then the Job's agent are killed midway", () =>
        resize(5, async () => {
            const update = await sized(5).startUp();
            await waitFor("a fourth pod", 60, async () => (await etcd.names()).length > 3);
            update.kill();
            const [job] = await s.kubectl.list<any>("pods", "quorate/agent=db");
            killContainer(await findPod(s.namespace, job.metadata.name), "update");
            await update.result;
            await project.run("cancel", "--yes");
            await project.up();
        }));

    it("shrinks to 3 when the leader is among those leaving", async () => {
        await etcd.on(await etcd.leader(), "move-leader", (await etcd.memberList())["db-4"].id);
        await etcd.says("db-4", /leading/);
        await resize(3);
    });

    it("shrinks to 1", () => resize(1));

    it("grows to 3 again, and no stale volume rejoins", async () => {
        await resize(3);
        const setAside = await etcd.events("DataSetAside");
        assert.deepEqual(
            setAside.map((message) => message.split(" ")[0]),
            ["db-1", "db-2"],
        );
        await project.expectNoDiff();
    });
});
