// `pulumi destroy`, which gives the pods their grace period, and then the same program again.
import { checkVotersLeft, isBesideOld } from "../invariants/take-over";
import { apply, heal } from "./events";
import { startJob } from "./job";
import { runCalmly } from "./rounds";
import { epochMs } from "./scheduler";
import { cluster, createObjects } from "./stack";
import type { World } from "./world";

export async function destroyAndUp(world: World, lost?: number): Promise<void> {
    heal(world);
    // What a fault had held up goes on, and the old members restart.
    const healedAt = world.seconds;
    await runCalmly(world, () => world.seconds > healedAt + 1);
    if (lost !== undefined) apply(world, { do: "lose-node", member: lost }, false);
    await runCalmly(world, () => true);
    world.job?.agent.process.kill();
    world.job = undefined;
    // Only a sidecar can leave, and only a cluster with a quorum lets it.
    const staying = world.members.filter(({ pod }) => pod?.stage === "running" && pod.agent && !pod.termination);
    const voters = world.servers.memberList!().filter(({ learner }) => !learner);
    const sure = [...staying, ...world.oldMembers].filter((member) => world.servers.status(member).serving);
    const mustLeave = isBesideOld(world) && staying.length > 0 && sure.length > voters.length / 2;

    world.destroying = true;
    const deletionTimestamp = new Date(epochMs + world.scheduler.nowMs).toISOString();
    world.api.patch("statefulsets", cluster, { metadata: { deletionTimestamp } });
    await runCalmly(world, () => !world.members.some(({ pod }) => pod));
    world.destroying = false;
    if (mustLeave) checkVotersLeft(world);
    createObjects(world);
    startJob(world);
}
