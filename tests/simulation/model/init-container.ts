// Follows agent/member/prepare.ts.
import { bootstrapRecord, type VolumeInfo, withMembership } from "../../../agent/core/record";
import { checkFounding, Violation } from "./invariants";
import type { Pass } from "./process";
import { startSidecar } from "./sidecar";
import type { Member, World } from "./world";

function notesIn({ members }: World): Record<string, VolumeInfo | undefined> {
    const volumes: Record<string, VolumeInfo | undefined> = {};
    for (const { name, claimed, volumeInfo } of members) if (claimed) volumes[name] = volumeInfo;
    return volumes;
}

export function* prepareMember(world: World, member: Member): Pass {
    const { name: self, marker } = member;
    const { spec, record, engine } = world;
    if (!world.reachesApi(member)) return;
    yield;
    const holdsData = marker !== undefined && engine.holdsData(member);
    const resumes = holdsData && !marker.setAsideReason && record?.memberships[self]?.volume === marker.volume;
    const leader =
        record && marker && !resumes
            ? world.reports(member, record).find((report) => report.leader && report.serving)
            : undefined;
    if (!world.reachesApi(member)) return;
    const step = world.rules.decideStart({
        self,
        desired: world.members.slice(0, spec.replicas).map(({ name }) => name),
        version: spec.version,
        marker,
        holdsData,
        foreignFiles: [],
        record,
        volumes: notesIn(world),
        othersServe: leader !== undefined,
    });
    if (step.do === "wait") return void (member.pod!.state = step.why);
    if (step.do === "fail") throw new Violation("a member's own data is not refused", step.why);
    yield;

    if (step.do === "renew-volume") {
        member.data = undefined;
        yield;
        member.marker = { format: 1, member: self, volume: world.newId("v"), record: marker?.record };
        return world.tell(`${self}: starts the volume ${member.marker.volume} (${step.why ?? "it is new"})`);
    }
    if (!world.reachesApi(member) || !marker) return;
    switch (step.do) {
        case "write-volume-info":
            member.volumeInfo = { volume: marker.volume, holdsData, record: marker.record };
            return world.changes++;
        case "bootstrap":
            if (
                !world.swapRecord(
                    undefined,
                    bootstrapRecord(world.newId("cluster"), step.initialMembers, spec, new Date(0)),
                )
            )
                return;
            world.tell(`${self}: founds the cluster`);
            return checkFounding(world);
        case "restore-record":
            return world.swapRecord(record, step.record) && world.tell(`${self}: restores the record`);
        case "bind-volume":
            return (
                world.swapRecord(record, withMembership(record!, self, step.membership)) &&
                world.tell(`${self}: takes its seat, ${step.membership.phase}`)
            );
        case "start":
            member.marker = { ...marker, record, setAsideReason: undefined };
            yield;
            if (!world.reachesApi(member)) return;
            member.volumeInfo = { volume: marker.volume, holdsData, record };
            yield;
            if (!(yield* engine.prepare(member, step.start, record!, leader && world.member(leader.member)))) return;
            world.tell(`${self}: is prepared to ${step.start}`);
            member.pod!.startedWith = spec;
            return startSidecar(world, member);
    }
}
