// Follows agent/member/neighbourhood.ts and upkeep.ts.
import { type Membership, withMembership } from "../../../agent/core/record";
import { type Pass, Process } from "./process";
import type { Member, Sidecar, World } from "./world";

export function seatOf({ name, pod }: Member): Membership | undefined {
    const membership = pod?.sidecar?.record.memberships[name];
    return membership?.volume === pod?.sidecar?.volume ? membership : undefined;
}

export function restartPod(world: World, member: Member, why: string): void {
    if (world.reachesApi(member)) world.deletePod(member, why);
}

export function handOver(world: World, from: Member, to?: string): void {
    const isOutdated = (name: string): number => Number(world.member(name).pod?.template !== world.template);
    const successors = world
        .reports(from, from.pod!.sidecar!.record)
        .filter(({ member, serving }) => serving && !world.member(member).pod?.facts.terminating)
        .toSorted((a, b) => isOutdated(a.member) - isOutdated(b.member));
    const successor = to ?? successors[0]?.member;
    if (successor) world.engine.handOver(from, world.member(successor));
}

/** The watches. They lag for as long as this gets no turn. */
function absorb(world: World, member: Member, sidecar: Sidecar): void {
    if (!world.reachesApi(member)) return;
    const { record, spec } = world;
    const isNewer = record?.id === sidecar.record.id && record.serial > sidecar.record.serial;
    if (isNewer || spec !== sidecar.spec) world.changes++;
    if (isNewer) sidecar.record = record;
    sidecar.spec = spec;
    sidecar.terminating = member.pod!.facts.terminating;
    sidecar.crash = member.pod!.server ? undefined : member.pod!.crash;
}

function* keepRecord(world: World, member: Member, sidecar: Sidecar): Pass {
    const { record, volume } = sidecar;
    const [membership, holdsData] = [seatOf(member), world.engine.holdsData(member)];
    if (member.volumeInfo?.record !== record || member.volumeInfo.holdsData !== holdsData) {
        member.marker = { ...member.marker!, record };
        yield;
        if (!world.reachesApi(member)) return;
        member.volumeInfo = { volume, holdsData, record };
        world.changes++;
        yield;
    }
    if (!world.reachesApi(member)) return;
    if ((world.record?.serial ?? 0) < record.serial) {
        if (world.swapRecord(world.record, record)) world.tell(`${member.name}: restores the record`);
    } else if (membership && membership.phase !== "established" && sidecar.serving) {
        const established = withMembership(record, member.name, { ...membership, phase: "established" });
        if (world.swapRecord(record, established)) world.tell(`${member.name}: is established`);
    } else if (!membership && record.memberships[member.name]) {
        restartPod(world, member, "the cluster has moved on without its data");
    }
}

/** A sidecar knows at first only what is on its volume, and what the init container left. */
export function startSidecar(world: World, member: Member): void {
    const [pod, { volume, record }] = [member.pod!, member.marker!];
    const sidecar = { volume, record: record!, spec: pod.startedWith!, terminating: false, serving: false };
    pod.sidecar = sidecar;
    pod.agent = [
        new Process(`${member.name} watches`, () => absorb(world, member, sidecar)),
        new Process(`${member.name} upkeep`, () => keepRecord(world, member, sidecar)),
        new Process(`${member.name} supervisor`, world.engine.supervise(member)),
    ];
}
