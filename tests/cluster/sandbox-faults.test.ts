// Each fault must take away what it says and no more, or the scenarios that use it prove nothing.
import assert from "node:assert/strict";
import {
    cutFromApiServer,
    cutFromWorkers,
    freezeNode,
    liftAllFaults,
    type Pod,
    powerOff,
    stopKubelet,
} from "../../sandbox/faults";
import { API_PORT, WORKERS } from "../../sandbox/node/addresses";
import { controlPlaneAddress } from "../../sandbox/node/network";
import { waitFor } from "../../sandbox/support/wait";
import { becomesUnreachable, readiness } from "./support/nodes";
import { ask, connects, expose, startProbe } from "./support/probes";
import { scenario } from "./support/scenario";

scenario("faults", "the sandbox's nodes and their faults", ({ kubectl, namespace }) => {
    let probes: Pod[];
    const startProbes = async () =>
        (probes = await Promise.all(WORKERS.map((node) => startProbe(kubectl, { name: node, node }))));
    const service = (worker: string) => `${worker}.${namespace}.svc`;
    const kubeletAnswers = (worker: string) =>
        kubectl.run(["get", "--raw", `/api/v1/nodes/${worker}/proxy/healthz`, "--request-timeout=4s"]).then(
            () => true,
            () => false,
        );

    /** What works of the first worker. */
    async function observed() {
        const [first, second] = probes;
        const serves = (await ask(first.addresses[0], "name")) === first.name;
        const [kubelet, fromPeer, toPeer, toApiServer] = await Promise.all([
            kubeletAnswers(first.node),
            connects(second, first.addresses[0]),
            serves && connects(first, service(second.name)),
            serves && connects(first, controlPlaneAddress(), API_PORT),
        ]);
        return { serves, kubelet, fromPeer, toPeer, toApiServer };
    }
    const sound = { serves: true, kubelet: true, fromPeer: true, toPeer: true, toApiServer: true };
    const dead = { serves: false, kubelet: false, fromPeer: false, toPeer: false, toApiServer: false };

    it("are three workers in three zones, whose pods reach each other by Service", async () => {
        const nodes = await kubectl.list<any>("nodes");
        assert.deepEqual(
            nodes.map(({ metadata }) => `${metadata.name} ${metadata.labels["topology.kubernetes.io/zone"]}`),
            ["worker-1 zone-a", "worker-2 zone-b", "worker-3 zone-c"],
        );
        for (const worker of WORKERS) await expose(kubectl, worker);
        await startProbes();
        for (const from of probes)
            for (const to of WORKERS)
                await waitFor(`${from.name} to reach ${to}`, 10, () => connects(from, service(to)));
        assert.deepEqual(await observed(), sound);
    });

    const faults = {
        "is cut off from the other workers": [cutFromWorkers, { ...sound, fromPeer: false, toPeer: false }],
        "is cut off from the API server": [cutFromApiServer, { ...sound, kubelet: false, toApiServer: false }],
        "has its kubelet stopped": [stopKubelet, { ...sound, kubelet: false }],
        // Its kernel still accepts connections.
        "is frozen": [freezeNode, { ...dead, fromPeer: true }],
    } as const;
    for (const [title, [inject, expected]] of Object.entries(faults)) {
        it(`take just that away when a worker ${title}, until the fault is lifted`, async () => {
            await inject(WORKERS[0]);
            assert.deepEqual(await observed(), expected);
            assert.ok(await connects(probes[1], service(WORKERS[2])));
            await liftAllFaults();
            await waitFor("all to work", 20, async () => (assert.deepEqual(await observed(), sound), true));
        });
    }

    it("stay until Kubernetes gives the workers up, after its stock 50 s, and the workers come back", async () => {
        const start = Date.now();
        await Promise.all([powerOff(WORKERS[0]), stopKubelet(WORKERS[1]), cutFromApiServer(WORKERS[2])]);
        assert.deepEqual(await observed(), dead);
        await becomesUnreachable(kubectl, WORKERS[0]);
        // A kubelet reports every 10 s, so the 50 s may have begun that much earlier.
        assert.ok(Date.now() - start > 35_000);
        for (const worker of WORKERS) await becomesUnreachable(kubectl, worker);
        assert.deepEqual(await observed(), dead);

        await liftAllFaults();
        for (const worker of WORKERS) assert.equal(await readiness(kubectl, worker), "True");
        await startProbes();
        await waitFor("all to work", 20, async () => (assert.deepEqual(await observed(), sound), true));
    });

    it("refuse a worker that does not exist", async () => {
        for (const inject of [powerOff, freezeNode, stopKubelet, cutFromWorkers, cutFromApiServer])
            await assert.rejects(inject("worker-4"), /"worker-4".*worker-1, worker-2, worker-3/);
    });
});
