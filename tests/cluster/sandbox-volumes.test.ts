import assert from "node:assert/strict";
import { IMAGES } from "../../sandbox";
import { createPod, removePod } from "../../sandbox/clients/pod";
import { hangWrites, liftAllFaults, type Pod, powerOff } from "../../sandbox/faults";
import { WORKERS } from "../../sandbox/node/addresses";
import { waitFor } from "../../sandbox/support/wait";
import { becomesUnreachable } from "./support/nodes";
import { ask, startProbe } from "./support/probes";
import { scenario } from "./support/scenario";

scenario("volumes", "the sandbox's storage classes", ({ kubectl, namespace }) => {
    const addClaim = (name: string, storageClassName?: string) =>
        kubectl.apply({
            apiVersion: "v1",
            kind: "PersistentVolumeClaim",
            metadata: { name },
            spec: { storageClassName, accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
        });
    const podFor = (claimName: string, node: string) => ({
        name: `${claimName}-${node}`,
        node,
        mounts: { "/data": { persistentVolumeClaim: { claimName } } },
    });
    const use = (claimName: string, node: string) => startProbe(kubectl, podFor(claimName, node));
    const tell = ({ addresses }: Pod, ...question: string[]) => ask(addresses[0], ...question);
    const warns = (pod: string, expected: RegExp) =>
        waitFor(`${pod} to have the Event ${expected}`, 30, async () =>
            expected.test(await kubectl.run(["get", "events", `--field-selector=involvedObject.name=${pod}`])),
        );
    let holder: Pod;

    it("bind a default volume on first use, and keep it on that node", async () => {
        await addClaim("local");
        await warns("local", /waiting for first consumer/);
        assert.equal(await tell(await use("local", WORKERS[0]), "write", "here"), "written");
        await removePod(kubectl, `local-${WORKERS[0]}`);
        await createPod(kubectl, { ...podFor("local", WORKERS[1]), image: IMAGES.pause });
        await warns(`local-${WORKERS[1]}`, /didn't match PersistentVolume's node affinity/);
        await removePod(kubectl, `local-${WORKERS[1]}`);
        assert.equal(await tell(await use("local", WORKERS[0]), "read"), "here");
    });

    it("move a network volume to another node only once the old one has let go", async () => {
        await addClaim("disk", "network");
        const first = await use("disk", WORKERS[0]);
        assert.equal(await tell(first, "write", "one"), "written");
        const second = use("disk", WORKERS[1]);
        await warns(`disk-${WORKERS[1]}`, /Multi-Attach error/);
        await removePod(kubectl, first.name);
        holder = await second;
        assert.equal(await tell(holder, "read"), "one");
    });

    it("hang a network volume's writes, and not its reads, until the fault is lifted", async () => {
        await assert.rejects(hangWrites(namespace, "local"), /Give it the class network/);
        await hangWrites(namespace, "disk");
        assert.equal(await tell(holder, "write", "two"), "silent");
        assert.equal(await tell(holder, "list"), "file,lost+found");
        await liftAllFaults();
        await waitFor("the write to end", 10, async () => (await tell(holder, "read")) === "two");
    });

    it("move it from a node that is off once that is declared out of service", async () => {
        await powerOff(holder.node);
        const third = use("disk", WORKERS[2]);
        await becomesUnreachable(kubectl, holder.node);
        await warns(`disk-${WORKERS[2]}`, /Multi-Attach error/);
        await kubectl.run(["taint", "node", holder.node, "node.kubernetes.io/out-of-service=:NoExecute"]);
        holder = await third;
        assert.equal(await tell(holder, "read"), "two");
    });

    // The sandbox is taken down with this write still hanging, which it must survive.
    it("hang it on its new node too", async () => {
        await hangWrites(namespace, "disk");
        assert.equal(await tell(holder, "write", "three"), "silent");
    });
});
