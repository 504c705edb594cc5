import assert from "node:assert/strict";
import { findPod, killContainer, powerOff } from "../../sandbox/faults";
import { WORKERS } from "../../sandbox/node/addresses";
import { Both, unhurried, withBoth } from "./support/both";
import { assertNoneFailed, underLoad } from "./support/load";
import { becomesUnreachable, drain, readiness, shortTolerations } from "./support/nodes";
import { scenario } from "./support/scenario";

scenario("node-loss", "etcd and MySQL with a member on each of three nodes", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl, unhurried);
    const { etcd, mysql } = both;

    it("are spread over the nodes", async () => {
        const scheduling = { requireSeparateNodes: true, tolerations: shortTolerations };
        await withBoth(project, { namespace, scheduling }).up();
        for (const cluster of both.each)
            assert.deepEqual((await cluster.pods()).map(({ spec }) => spec.nodeName).sort(), WORKERS);
    });

    it("fail over when the leaders' servers are killed", async () => {
        const [leader, primary] = [await etcd.leader(), await mysql.leader()];
        const { raftTerm } = await etcd.status(leader);
        await both.underLoad(async (writersAdvance) => {
            killContainer(await findPod(namespace, leader), "etcd");
            killContainer(await findPod(namespace, primary), "mysql");
            await mysql.leader(primary);
            await writersAdvance();
            await mysql.says(primary, /^replica$/);
            await both.whole();
        });
        assert.ok((await etcd.status(await etcd.leader())).raftTerm > raftTerm);
    });

    it("take writes while each node in turn is drained, with none failed on etcd", async () => {
        const before = await both.incarnations();
        const [onEtcd] = await both.underLoad(async (writersAdvance) => {
            for (const worker of WORKERS) {
                await drain(kubectl, worker);
                await writersAdvance();
                // A member with a local volume has nowhere else to go.
                for (const cluster of both.each)
                    assert.equal((await cluster.pods()).filter(({ spec }) => spec.nodeName).length, 2);
                await kubectl.run(["uncordon", worker]);
                await both.whole();
            }
        });
        assertNoneFailed(onEtcd);
        await both.assertAllRestarted(before);
    });

    it("take writes, and keep every one, when the leaders' node is powered off and stays off", async () => {
        const primary = await mysql.leader();
        const { node } = await findPod(namespace, primary);
        const leader = (await etcd.pods()).find(({ spec }) => spec.nodeName === node).metadata.name;
        await etcd.on(await etcd.leader(), "move-leader", (await etcd.memberList())[leader].id);
        await etcd.says(leader, /leading/);

        const loseNode = async (...writers) => {
            await powerOff(node);
            await mysql.leader(primary);
            await Promise.all(writers.map((writer) => writer.advances()));
            await etcd.beingDeleted(leader);
            assert.equal(await readiness(kubectl, node), "True", "etcd's pod left its Service only with its node");
            // Kubernetes notices much later, and what it then does must not stop the writes again.
            await becomesUnreachable(kubectl, node);
            await mysql.beingDeleted(primary);
        };
        await underLoad(etcd, (first) => underLoad(mysql, (second) => loseNode(first, second), primary), leader);
        assert.notEqual(await etcd.leader(), leader);
        assert.deepEqual(await mysql.behind("master"), [await mysql.leader(primary)]);
    });
});
