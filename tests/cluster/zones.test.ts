// Each worker is a zone of its own, which cannot tell zones from nodes apart. So the real scheduler gets further Node
// objects, on which no pod ever starts.
import assert from "node:assert/strict";
import { waitFor } from "../../sandbox/support/wait";
import { scenario } from "./support/scenario";

scenario("zones", "members that must be spread over zones", (s) => {
    const { kubectl, namespace } = s;
    const labels = { test: namespace };

    async function addNode(name: string, zone: string, pods: number) {
        const all = { ...labels, "topology.kubernetes.io/zone": zone, "kubernetes.io/hostname": name };
        const metadata = { name: `${namespace}-${name}`, labels: all };
        const taints = [{ key: "test", effect: "NoSchedule" }];
        const room = { cpu: "8", memory: "8Gi", pods };
        const status = { capacity: room, allocatable: room, conditions: [{ type: "Ready", status: "True" }] };
        await kubectl.run(
            ["create", "-f", "-"],
            JSON.stringify({ apiVersion: "v1", kind: "Node", metadata, spec: { taints }, status }),
        );
    }

    it("wait for room in a zone that has none of them, and do not crowd into another", async () => {
        s.atEnd(() => kubectl.run(["delete", "nodes,pv", "-l", `test=${namespace}`, "--wait=false"]));
        await Promise.all([addNode("a1", "a", 9), addNode("a2", "a", 9), addNode("b1", "b", 9), addNode("c1", "c", 0)]);
        for (const index of [0, 1, 2]) {
            const spec = {
                storageClassName: namespace,
                capacity: { storage: "8Gi" },
                accessModes: ["ReadWriteOnce"],
                hostPath: { path: "/nonexistent" },
            };
            await kubectl.apply({
                apiVersion: "v1",
                kind: "PersistentVolume",
                metadata: { name: `${namespace}-${index}`, labels },
                spec,
            });
        }
        // The Job shares the members' scheduling, and would never start there, so its first step is taken by hand.
        const scheduling = { spreadOverZones: true, nodeSelector: labels, tolerations: [{ operator: "Exists" }] };
        const update = await s
            .project()
            .component("EtcdCluster", "db", { namespace, scheduling, storage: { className: namespace } })
            .startUp();
        try {
            await waitFor("the StatefulSet", 60, async () =>
                Boolean(await kubectl.run(["scale", "statefulset/db", "--replicas=3"])),
            );
        } finally {
            // Pulumi would otherwise race with the deletions below, and could end by itself.
            update.kill();
            await update.result;
        }
        const places = async () =>
            (await kubectl.list<any>("pods", "quorate/cluster=db"))
                .map(
                    ({ spec, status }) =>
                        spec.nodeName?.at(-2) ?? status.conditions?.[0].message.match(/topology spread/)?.[0],
                )
                .sort();
        const settlesAs = (expected: string[]) =>
            waitFor(
                `the pods to be in ${expected}`,
                60,
                async () => (assert.deepEqual(await places(), expected), true),
            );
        await settlesAs(["a", "b", "topology spread"]);
        await addNode("c2", "c", 9);
        await settlesAs(["a", "b", "c"]);
        await kubectl.run(["delete", "statefulset,job", "--all", "--cascade=orphan"]);
        await kubectl.run(["delete", "pods", "--all", "--force"]);
    });
});
