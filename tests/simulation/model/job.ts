// The update's Job, which runs the real rollout.
import { TerminalError } from "../../../agent/core/errors";
import { runRollout } from "../../../agent/runtime/rollout";
import { Look } from "../invariants/rollout";
import { Agent, notSimulated } from "../ports/agent";
import type { World } from "./world";

export interface Job {
    agent: Agent;
    look: Look;
    /** Whether it has been held up for so long that the Lease may have passed to a member. */
    mayLoseLease?: boolean;
}

const timeoutSeconds = 800;

/** Kills any Job that still runs. */
export function startJob(world: World): void {
    world.job?.agent.process.kill();
    const job = { agent: new Agent(world), look: new Look(world) };
    const { context, process } = job.agent;
    world.job = job;
    world.verdict = undefined;

    const end = (verdict: World["verdict"]): void => {
        process.kill();
        world.job = undefined;
        world.verdict = verdict;
        world.tell(`job: has ${verdict}`);
    };
    const request = { revision: world.spec.revision, update: context.pod, timeoutSeconds };
    const restore = () => notSimulated(world, "a restore");
    runRollout(context, world.servers.engineFor(job.agent), request, { firstData: restore, copyTables: restore })
        .then(
            () => (job.look.checkSuccess(), end("succeeded")),
            (error) => (error instanceof TerminalError ? end("failed") : Promise.reject(error)),
        )
        .catch((error) => (world.scheduler.failure = error));
}
