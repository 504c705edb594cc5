import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { containerPids, cutFromApiServer, findPod, freezeNode, liftAllFaults, type Pod } from "../../sandbox/faults";
import { findVolume } from "../../sandbox/faults/objects";
import { WORKERS } from "../../sandbox/node/addresses";
import { findCgroup, thawAll } from "../../sandbox/node/cgroups";
import { state } from "../../sandbox/paths";
import { waitFor } from "../../sandbox/support/wait";
import { Both, unhurried, withBoth } from "./support/both";
import { scenario } from "./support/scenario";

scenario("lost-members", "etcd and MySQL with replaceLostMembersAfterSeconds", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl, unhurried);
    const { etcd, mysql } = both;
    /** The pods on the lost node: etcd's, then MySQL's. */
    let lost: Pod[];
    s.atEnd(liftAllFaults);

    const claims = async () =>
        Object.fromEntries(
            (await kubectl.list<any>("pvc")).map(({ metadata: { name, uid, annotations } }) => [
                name,
                `${uid} ${JSON.parse(annotations["quorate/volume"]).volume}`,
            ]),
        );

    const setReclaimPolicy = (volume: string, persistentVolumeReclaimPolicy: string) =>
        kubectl.run(["patch", "pv", volume, "-p", JSON.stringify({ spec: { persistentVolumeReclaimPolicy } })]);

    /** Waits for a line in a log, read from the node's disk since its kubelet cannot be reached. */
    function logs({ node, name, uid }: Pod, container: string, expected: RegExp) {
        const folder = join(state.logs, node, "pods", `${namespace}_${name}_${uid}`, container);
        return waitFor(`the old ${name} to log ${expected}`, 60, () => {
            const log = readdirSync(folder)
                .map((file) => readFileSync(join(folder, file), "utf8"))
                .join("");
            if (!expected.test(log)) throw new Error(`its log ends with ${log.slice(-3000)}`);
            return true;
        });
    }

    it("have a member on each node", async () => {
        await withBoth(project, { namespace, replaceLostMembersAfterSeconds: 60 }).up();
        for (const cluster of both.each)
            assert.deepEqual((await cluster.pods()).map(({ spec }) => spec.nodeName).sort(), WORKERS);
    });

    it("rebuild the members of a node that stays frozen on other nodes, and keep every write", async () => {
        const primary = await findPod(namespace, await mysql.leader());
        const { node } = primary;
        const neighbour = (await etcd.pods()).find(({ spec }) => spec.nodeName === node).metadata.name;
        lost = [await findPod(namespace, neighbour), primary];
        const before = await claims();
        // The sandbox's provisioner would erase the volumes at once, and the old selves are to return with their data.
        for (const { name } of lost) {
            const { metadata } = await findVolume(namespace, `data-${name}`);
            await setReclaimPolicy(metadata.name, "Retain");
            s.atEnd(() => setReclaimPolicy(metadata.name, "Delete"));
        }

        await both.underLoad(async () => {
            // The cut keeps the pods from hearing of their deletion when they thaw.
            await cutFromApiServer(node);
            await freezeNode(node);
            const start = Date.now();
            for (const [index, cluster] of both.each.entries()) {
                await waitFor(`${lost[index].name} to join anew`, 240, async () =>
                    (await cluster.events("Joined")).some((message) => message.startsWith(lost[index].name)),
                );
                console.log(`      ${lost[index].name} is rebuilt after ${Math.round((Date.now() - start) / 1000)} s`);
            }
            await both.whole();
        });

        for (const [index, cluster] of both.each.entries()) {
            const { name } = lost[index];
            assert.notEqual((await findPod(namespace, name)).node, node);
            const [event, ...others] = await cluster.events("ReplacingLostMember");
            assert.match(event, new RegExp(`^${name} has been lost for 60 s: its node does not answer`));
            assert.deepEqual(others, []);
        }
        const changed = Object.entries(await claims()).filter(([name, claim]) => claim !== before[name]);
        assert.deepEqual(
            changed.map(([name]) => name),
            lost.map(({ name }) => `data-${name}`),
        );
    });

    it("refuse the old selves when the node thaws, first cut off from the API server and then not", async () => {
        const [oldEtcd, oldMysql] = lost;
        const before = [await claims(), await both.incarnations(), await mysql.events("JoinedGroup")];
        await both.underLoad(async (writersAdvance) => {
            thawAll(oldMysql.node);
            await logs(oldEtcd, "etcd", /permanently removed/);
            await logs(oldMysql, "agent", /has been replaced/);
            assert.ok(containerPids(oldMysql, "mysql").length > 0);
            await writersAdvance();

            await liftAllFaults();
            await waitFor("the kubelet to stop the old pods", 90, () =>
                lost.every(({ containerIds }) => Object.values(containerIds).every((id) => !findCgroup(id))),
            );
        });
        assert.deepEqual([await claims(), await both.incarnations(), await mysql.events("JoinedGroup")], before);
        assert.deepEqual(await mysql.behind("master"), [await mysql.leader()]);
    });
});
