// A client that writes all the time.
import { acknowledge } from "../invariants/data";
import type { World } from "./world";

/** Every member is tried, as by a client that goes round the Services. */
export function write(world: World): void {
    for (const member of world.members) {
        const log = member.pod?.server && world.servers.write(member, world.scheduler.random);
        if (log) acknowledge(world, member, log);
    }
}

export function writeSometimes(world: World): void {
    if (world.scheduler.random.oneIn(2)) write(world);
}
