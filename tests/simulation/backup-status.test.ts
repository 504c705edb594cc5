import assert from "node:assert/strict";
import { stateName } from "../../agent/contract/names";
import { runRollout } from "../../agent/runtime/rollout";
import { etcdServers } from "./etcd/servers";
import { Look } from "./invariants/rollout";
import { runCalmly, startInfrastructure } from "./model/rounds";
import { cluster, createObjects } from "./model/stack";
import { World } from "./model/world";
import { Agent } from "./ports/agent";

async function statusAfterUpdate(noBackups: boolean) {
    const world = new World(etcdServers, 1);
    createObjects(world);
    startInfrastructure(world);
    const data = { backupCronJob: "m-backup", logShipper: "m-binlogs", lastBackup: "then" };
    world.api.patch("configmaps", stateName(cluster), { data });
    const agent = new Agent(world);
    world.job = { agent, look: new Look(world) };
    const request = { revision: world.spec.revision, update: "update", timeoutSeconds: 800, noBackups };
    let ended = false;
    void runRollout(agent.context, world.servers.engineFor(agent), request, undefined).then(() => (ended = true));
    assert.ok(await runCalmly(world, () => ended));
    const status = world.api.get("configmaps", stateName(cluster)).data;
    return Object.keys(data).filter((key) => status[key]);
}

describe("the names of the backup CronJob and the log shipper", () => {
    it("are cleared by the update of a cluster without backups, and by no other", async () => {
        assert.deepEqual(await statusAfterUpdate(true), ["lastBackup"]);
        assert.deepEqual(await statusAfterUpdate(false), ["backupCronJob", "logShipper", "lastBackup"]);
    });
});
