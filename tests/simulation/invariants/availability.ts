// That the Service takes writes within 30 s while a majority is sound, with the faults still there.
import type { Member } from "../model/member";
import { isAvailable } from "../model/pod-status";
import { write } from "../model/client";
import type { World } from "../model/world";
import { Random } from "../../support/random";
import { isIntact, isMost, votersIn } from "./data";
import { Violation } from "./violation";

const mostSeconds = 30;
/** A fault may take this long to stop the writes at all, and its aftermath to settle. */
const calmSeconds = 15;
const mostRounds = 120;

function isSound(world: World, member: Member): boolean {
    const { pod, cut, nodeLost, kubeletDead, lacksApi, diskFault } = member;
    const faulty = cut ?? nodeLost ?? kubeletDead ?? lacksApi ?? diskFault ?? pod?.frozen ?? pod?.sidecar;
    return !faulty && pod?.server !== undefined && !pod.termination && isIntact(world, member);
}

/** Watches until writes have gone on for a while, or have been impossible for a while. */
export async function checkWritesResume(world: World, strictly = false): Promise<void> {
    const { scheduler, servers } = world;
    scheduler.random = new Random(0);
    scheduler.delayOdds = 0;
    for (let round = 0, waited = 0, calm = 0; round < mostRounds && calm < calmSeconds; round++) {
        await scheduler.round(1000);
        const written = write(world).some(
            (member) => isAvailable(world, member) && (servers.isSelected?.(member) ?? true),
        );
        const voters = votersIn(world, world.lastRecord);
        const unsound = voters.filter((member) => !isSound(world, member));
        const excused =
            !isMost(voters.length - unsound.length, voters.length) || (!strictly && servers.mayWaitFor?.(unsound));
        [waited, calm] = written || excused ? [0, calm + 1] : [waited + 1, 0];
        if (waited > mostSeconds) {
            const detail = `None for ${mostSeconds} s, without ${unsound.map(({ name }) => name).join(", ") || "nobody"}.`;
            throw new Violation("writes resume while a majority is sound", detail);
        }
    }
}
