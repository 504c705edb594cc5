import assert from "node:assert/strict";
import { annotations } from "../../agent/contract/metadata";
import { etcdServers } from "./etcd/servers";
import { apply } from "./model/events";
import { emptyLog } from "./model/log";
import { runCalmly } from "./model/rounds";
import type { World } from "./model/world";
import { bootstrappedWorld } from "./simulate";
import { mysqlServers } from "./mysql/servers";

const mebibyte = 2 ** 20;

for (const [name, servers] of Object.entries({ etcd: etcdServers, MySQL: mysqlServers })) {
    describe(`set-aside data of ${name}, on a volume of 1 GiB,`, () => {
        let world: World;
        const member = () => world.members[2];
        const folder = () => `${world.servers.volumePath}/set-aside`;
        const kept = () => member().volume.list(folder());
        const pod = () => world.api.get("pods", member().name).metadata.annotations;

        async function update(change: object) {
            apply(world, { do: "up", ...change }, false);
            await runCalmly(world, () => !world.job);
            return world.verdict;
        }

        async function leaveAndReturn(meanwhile: () => unknown = () => undefined) {
            assert.equal(await update({ replicas: 1 }), "succeeded");
            meanwhile();
            return update({ replicas: 3 });
        }

        beforeEach(async () => {
            world = await bootstrappedWorld(servers);
        });

        it("is only ever the newest", async () => {
            await leaveAndReturn();
            const [first] = kept();
            await leaveAndReturn();
            assert.ok(first && kept().length === 1 && kept()[0] > first, kept().join());
        });

        it("makes room for the copy that follows", async () => {
            assert.equal(await leaveAndReturn(() => (member().data.bytes = 950 * mebibyte)), "succeeded");
            assert.deepEqual(kept(), []);
        });

        it("goes once the member's data has grown, but only while the cluster serves", async () => {
            await leaveAndReturn();
            for (const other of [0, 1]) apply(world, { do: "freeze", member: other }, false);
            const runFor = (seconds: number, end = world.seconds + seconds) =>
                runCalmly(world, () => world.seconds > end);
            await runFor(15);
            member().data.bytes = 500 * mebibyte;
            await runFor(30);
            assert.equal(kept().length, 1);
            apply(world, { do: "heal" }, false);
            assert.ok(await runCalmly(world, () => kept().length === 0));
        });

        it("is kept if its history is unknown, and fails the update with the fix until it has gone", async () => {
            const path = `${folder()}/2026-01-01T00-00-00.000Z`;
            const put = () => member().volume.create(`${path}/db`, { log: emptyLog, bytes: 920 * mebibyte });
            assert.equal(await leaveAndReturn(put), "failed");
            assert.deepEqual([kept(), member().pod.stage], [["2026-01-01T00-00-00.000Z"], "preparing"]);
            const { error } = world.api.get("configmaps", "m-state").data;
            assert.match(error, /^m-2: it needs \d+ MiB to copy the data and has 104 MiB free, since .* only copy/);
            assert.ok(error.endsWith(`m-2 -c prepare -- rm -r ${path}`), error);
            assert.equal(world.timesTold("m-2 cannot join"), 1);

            member().volume.remove(path);
            assert.equal(await update({ change: "retry" }), "succeeded");
            assert.equal(pod()[annotations.fault], undefined);
        });
    });
}
