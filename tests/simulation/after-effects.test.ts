// What a fault must not lead to besides, which no invariant about data or writes would notice.
import assert from "node:assert/strict";
import { ApiError } from "../../agent/core/ports/kubernetes";
import { etcdServers } from "./etcd/servers";
import { apply } from "./model/events";
import { runCalmly, runUnevenly } from "./model/rounds";
import type { World } from "./model/world";
import { mysqlServers } from "./mysql/servers";
import { bootstrappedWorld } from "./simulate";

async function pass(world: World, seconds: number) {
    const end = world.seconds + seconds;
    while (world.seconds < end) await runCalmly(world, () => world.seconds >= end);
}

describe("a MySQL sidecar", () => {
    it("keeps a primary that was elected while the API server was down", async () => {
        for (let salt = 1; salt <= 10; salt++) {
            const world = await bootstrappedWorld(mysqlServers);
            apply(world, { do: "stop-api" }, false);
            apply(world, { do: "kill-server", member: 0 }, false);
            await pass(world, 60);
            apply(world, { do: "heal" }, false);
            await runUnevenly(world, 10, salt);
            assert.equal(world.timesTold("is the primary and takes writes") > 1, true);
            assert.equal(world.timesTold("deleted the pod of"), 0, `salt ${salt}`);
        }
    });

    it("leaves few statements waiting for a volume that stays stalled", async () => {
        const world = await bootstrappedWorld(mysqlServers);
        apply(world, { do: "lose-node", member: 2 }, false);
        await pass(world, 30);
        apply(world, { do: "stall-disk", member: 0 }, false);
        await pass(world, 300);
        const { waitingStatements } = world.members[0].pod.server as any;
        assert.ok(waitingStatements > 0 && waitingStatements < 20, `${waitingStatements} wait`);
    });
});

describe("an etcd sidecar", () => {
    it("does not take the leadership by what it last saw of the API server", async () => {
        const world = await bootstrappedWorld(etcdServers);
        const leader = world.members.findIndex((member) => member.pod && world.servers.status(member).leader);
        for (const member of [0, 1, 2].filter((each) => each !== leader))
            apply(world, { do: "freeze-sidecar", member }, false);
        await pass(world, 20);
        apply(world, { do: "cut-from-api", member: leader }, false);
        apply(world, { do: "stop-kubelet", member: leader }, false);
        for (const { pod } of world.members) if (pod) pod.sidecar = undefined;
        await pass(world, 300);
        assert.equal(world.timesTold("took the leadership"), 1);
    });

    it("does not defragment at a later start, if its eviction was refused", async () => {
        const world = await bootstrappedWorld(etcdServers);
        const members = world.members.slice(0, 3);
        for (const { pod } of members) pod.agent.api.evict = () => Promise.reject(new ApiError(429, "no budget"));
        apply(world, { do: "fragment", large: true }, false);
        await pass(world, 300);
        assert.ok(world.timesTold("no budget") > 0);
        assert.deepEqual(
            members.filter(({ marker }) => marker.defragment).map(({ name }) => name),
            [],
        );
    });

    it("restarts once a recovery has given up its data, even if its volume takes no write", async () => {
        const world = await bootstrappedWorld(etcdServers);
        const { disk } = world.members[2].pod.agent.context;
        const { replace } = disk;
        disk.replace = (path, ...rest) =>
            path.startsWith(world.servers.volumePath) ? assert.fail("ENOSPC") : replace(path, ...rest);
        apply(world, { do: "delete-claim", member: 1 }, true);
        apply(world, { do: "corrupt-data", member: 2 }, true);
        apply(world, { do: "up", change: "recover" }, true);
        await runCalmly(world, () => !world.job);
        assert.equal(world.verdict, "succeeded");
    });
});
