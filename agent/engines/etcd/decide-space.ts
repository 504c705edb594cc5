// When and how a member is defragmented, and when the NOSPACE alarm can go.
import { isMajority } from "../../core/record";
import { type EtcdObservation, type EtcdStep, type Server, servingPeers, type Space, successorOf } from "./observation";
import { alarmKinds } from "./port";

const mebibyte = 2 ** 20;
/** etcd answers nobody while it defragments. With more in use than this, that can outlast a client's lease. */
const largeBytes = 64 * mebibyte;
/** What must stay free beside the copy that defragmenting makes: etcd's next WAL file. */
const spareBytes = 64 * mebibyte;

const nearsQuota = (bytes: number, quota: number): boolean => bytes > quota * 0.8;
const isFull = ({ size, quota }: Space): boolean => size >= quota * 0.9;

export function isWorthDefragmenting({ size, inUse, quota }: Space): boolean {
    const free = size - inUse;
    const mostlyEmpty = free > size / 2 && free > Math.min(100 * mebibyte, quota / 10);
    return mostlyEmpty || (nearsQuota(size, quota) && free > size / 10);
}

/** etcd counts the pages that a compaction has freed only when it next commits, so `inUse` may be too high. */
export const mayHideFreeSpace = (space: Space): boolean =>
    nearsQuota(space.size, space.quota) && !isWorthDefragmenting(space);

export const refusesWrites = ({ server }: Pick<EtcdObservation, "server">): boolean =>
    server?.alarms.some(({ kind }) => kind === alarmKinds.noSpace) ?? false;

/** A member that does not serve cannot compact or defragment, so nothing waits for it. */
const peersSpaces = (seen: EtcdObservation): Space[] => servingPeers(seen).flatMap(({ space }) => space ?? []);

const hasRoomForCopy = ({ disk }: EtcdObservation, { inUse }: Space): boolean => disk.freeBytes > inUse + spareBytes;

export const isBelowQuota = (seen: EtcdObservation, own: Space): boolean => ![own, ...peersSpaces(seen)].some(isFull);

/** A member that restarts in order to defragment has released the disruption Lease, and is still worth waiting for. */
function mayBeRestarting(seen: EtcdObservation, absent: string): boolean {
    const defragments = seen.peers.some(({ member, defragmentsAtStart }) => member === absent && defragmentsAtStart);
    return (seen.absentSeconds[absent] ?? 0) < (refusesWrites(seen) && !defragments ? 20 : 600);
}

export function decideDefragmentation(seen: EtcdObservation, server: Server): EtcdStep | undefined {
    const { space, leader } = server;
    if (!isWorthDefragmenting(space) || !hasRoomForCopy(seen, space)) return undefined;
    // etcd would answer nobody until the snapshot had been read, and a restart would fail the backup.
    if (server.sendsSnapshot) return undefined;
    const { voters, self } = seen;
    // Writes are refused or soon will be, which is worse than a pause.
    const urgent = refusesWrites(seen) || nearsQuota(space.size, space.quota);
    const serving = servingPeers(seen).map(({ member }) => member);
    const absent = voters.filter((voter) => voter !== self && !serving.includes(voter));
    const everyoneServes = absent.length === 0;
    if (!everyoneServes && !(urgent && isMajority(serving.length + 1, voters.length))) return undefined;

    // A follower that looks full may not have counted its free pages yet, and keeps the alarm on in any case.
    const goesFirst = (other: Space): boolean => isWorthDefragmenting(other) || (refusesWrites(seen) && isFull(other));
    if (leader && peersSpaces(seen).some(goesFirst)) return undefined;
    if (space.inUse <= largeBytes) return { do: "defragment", restart: false };

    if (absent.some((member) => mayBeRestarting(seen, member))) return undefined;
    // An unready member keeps the connections that it has, so only a restart moves its clients away.
    const canSpareOne = voters.length >= 3;
    const restart = canSpareOne && everyoneServes && seen.mayRestart;
    if (!restart && canSpareOne && !urgent) return undefined;
    return { do: "defragment", restart, successor: leader ? successorOf(seen) : undefined };
}

/** What ends a NOSPACE alarm. */
export function remedyFor(seen: EtcdObservation, own: Space): string {
    if ([own, ...peersSpaces(seen)].some(({ inUse, quota }) => nearsQuota(inUse, quota)))
        return "delete keys and compact, or raise the quota";
    if (isFull(own) && !hasRoomForCopy(seen, own)) return "grow the volume, which has no room to defragment";
    return "waiting for the members to be defragmented";
}
