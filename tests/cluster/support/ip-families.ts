import assert from "node:assert/strict";
import { isIP } from "node:net";
import { cutFromWorkers, cutNetwork, type Pod } from "../../../sandbox/faults";
import { WORKERS } from "../../../sandbox/node/addresses";
import { waitFor } from "../../../sandbox/support/wait";
import { ask, connects, expose, startProbe } from "./probes";
import type { Scenario } from "./scenario";

/** The steps for a sandbox whose pods have an address of each of those IP versions. */
export function hasIpVersions(versions: number[], { kubectl, namespace }: Scenario) {
    let probes: Pod[];

    it("gives pods and Services such addresses, which work from every node, and by name", async () => {
        const serviceAddresses = await expose(kubectl, WORKERS[0]);
        probes = await Promise.all(WORKERS.map((node) => startProbe(kubectl, { name: node, node })));
        for (const addresses of [serviceAddresses, ...probes.map((probe) => probe.addresses)])
            assert.deepEqual(addresses.map(isIP), versions);
        for (const host of [...probes[0].addresses, ...serviceAddresses, `${WORKERS[0]}.${namespace}.svc`]) {
            for (const from of probes) await waitFor(`${from.name} to reach ${host}`, 10, () => connects(from, host));
            assert.equal(await ask(host, "name"), WORKERS[0]);
        }
        assert.ok(await connects(probes[1], "kubernetes.default.svc", 443));
        assert.equal(await kubectl.exec(WORKERS[2], ["echo", "exec"]), "exec\n");
    });

    it("cuts every one of them off, for a pod and for a worker", async () => {
        const [first, second, third] = probes;
        const reachedFromFirst = ({ addresses }: Pod) => Promise.all(addresses.map((host) => connects(first, host)));
        const all = (value: boolean) => versions.map(() => value);
        await cutNetwork(second);
        assert.deepEqual([await reachedFromFirst(second), await reachedFromFirst(third)], [all(false), all(true)]);
        await cutFromWorkers(third.node);
        assert.deepEqual(await reachedFromFirst(third), all(false));
    });
}
