// That acknowledged writes last.
import type { ClusterRecord } from "../../../agent/core/record";
import { includes, type Log } from "../model/log";
import type { Data, Member } from "../model/member";
import type { World } from "../model/world";
import { isBesideOld } from "./take-over";
import { Violation } from "./violation";

export const isMost = (count: number, of: number): boolean => count > of / 2;

export const votersIn = ({ members }: World, record: ClusterRecord | undefined): Member[] =>
    members.filter(({ name }) => (record?.memberships[name]?.phase ?? "joining") !== "joining");

export function isIntact({ lastRecord }: World, { name, marker, data }: Member): boolean {
    const membership = lastRecord?.memberships[name];
    const hasData = membership?.phase === "established" || membership?.phase === "behind";
    return hasData && membership.volume === marker?.volume && !data?.corrupt;
}

/** Whether no more than a minority has lost its data, if `without` lost its own too. */
export function keepsMajority(world: World, without?: Member): boolean {
    // Beside old members, the record tells too little.
    if (isBesideOld(world)) return world.servers.keepsMajority(without);
    const voters = votersIn(world, world.lastRecord);
    const intact = voters.filter((member) => member !== without && isIntact(world, member));
    return (!world.lastRecord || isMost(intact.length, voters.length)) && world.servers.keepsMajority(without);
}

export function checkDisks(world: World): void {
    world.majorityWasLost ||= !keepsMajority(world);
    const isKept = (log: Log): boolean =>
        log.length === 0 ||
        [...world.members, ...world.oldMembers].some(({ data }) => data && !data.corrupt && includes(data.log, log));
    while (!isKept(world.acknowledged)) {
        if (!world.majorityWasLost && (world.countsUnfenced || !world.acknowledged.unfenced)) {
            throw new Violation("no acknowledged write is lost", `No disk holds write ${world.acknowledged.length}.`);
        }
        world.acknowledged = world.acknowledged.previous!;
    }
}

/** After the agent has deleted that data from a volume. */
export function checkDeletion({ members, oldMembers, servers }: World, deleted: Data[]): void {
    const remaining = [...members, ...oldMembers].flatMap(({ volume }) => volume.dataIn(servers.volumePath));
    for (let { log } of deleted) {
        while (log.previous && !log.wasAcknowledged) log = log.previous;
        if (log.previous && !remaining.some((data) => includes(data.log, log)))
            throw new Violation("the only copy of a write is never deleted", `No disk holds write ${log.length}.`);
    }
}

export function acknowledge(world: World, member: Member, log: Log): void {
    log.wasAcknowledged = true;
    if (world.abandoned.has(member.marker?.volume)) return;
    if (!includes(log, world.acknowledged)) {
        const detail = `${member.name} takes writes, and lacks write ${world.acknowledged.length}.`;
        throw new Violation("no acknowledged write is lost", detail);
    }
    world.acknowledged = log;
}
