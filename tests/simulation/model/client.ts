// A client that writes all the time.
import { acknowledge } from "../invariants/data";
import type { Member } from "./member";
import type { World } from "./world";

/** Every member is tried, as by a client that goes round the Services. Returns those that took the write. */
export function write(world: World): Member[] {
    return world.nodes.filter((member) => {
        const log = member.pod?.server && !member.diskFault && world.servers.write(member, world.scheduler.random);
        if (log) acknowledge(world, member, log);
        return Boolean(log);
    });
}

export function writeSometimes(world: World): void {
    if (world.scheduler.random.oneIn(2)) write(world);
}
