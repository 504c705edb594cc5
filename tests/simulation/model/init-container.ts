// Follows agent/member/prepare.ts.
import { foundingRecord, type VolumeNote, withSeat } from "../../../agent/cluster/record";
import { checkFounding, Violation } from "./invariants";
import type { Pass } from "./process";
import { startSidecar } from "./sidecar";
import type { Member, World } from "./world";

function notesIn({ members }: World): Record<string, VolumeNote | undefined> {
    const notes: Record<string, VolumeNote | undefined> = {};
    for (const { name, claimed, note } of members) if (claimed) notes[name] = note;
    return notes;
}

export function* prepareMember(world: World, member: Member): Pass {
    const { name: self, marker } = member;
    const { description, record, engine } = world;
    if (!world.reachesApi(member)) return;
    yield;
    const holdsData = marker !== undefined && engine.holdsData(member);
    const resumes = holdsData && !marker.condemned && record?.seats[self]?.volume === marker.volume;
    const leader =
        record && marker && !resumes
            ? world.reports(member, record).find((report) => report.leader && report.serving)
            : undefined;
    if (!world.reachesApi(member)) return;
    const step = world.rules.decideStart({
        self,
        described: world.members.slice(0, description.replicas).map(({ name }) => name),
        version: description.version,
        marker,
        holdsData,
        foreignFiles: [],
        record,
        notes: notesIn(world),
        othersServe: leader !== undefined,
    });
    if (step.do === "wait") return void (member.pod!.state = step.why);
    if (step.do === "refuse") throw new Violation("a member's own data is not refused", step.why);
    yield;

    if (step.do === "renew-volume") {
        member.data = undefined;
        yield;
        member.marker = { format: 1, member: self, volume: world.newId("v"), record: marker?.record };
        return world.tell(`${self}: starts the volume ${member.marker.volume} (${step.why ?? "it is new"})`);
    }
    if (!world.reachesApi(member) || !marker) return;
    switch (step.do) {
        case "write-note":
            member.note = { volume: marker.volume, holdsData, record: marker.record };
            return world.changes++;
        case "found":
            if (!world.swapRecord(undefined, foundingRecord(world.newId("cluster"), step.founders, description)))
                return;
            world.tell(`${self}: founds the cluster`);
            return checkFounding(world);
        case "restore-record":
            return world.swapRecord(record, step.record) && world.tell(`${self}: restores the record`);
        case "take-seat":
            return (
                world.swapRecord(record, withSeat(record!, self, step.seat)) &&
                world.tell(`${self}: takes its seat, ${step.seat.standing}`)
            );
        case "start":
            member.marker = { ...marker, record, condemned: undefined };
            yield;
            if (!world.reachesApi(member)) return;
            member.note = { volume: marker.volume, holdsData, record };
            yield;
            if (!(yield* engine.prepare(member, step.start, record!, leader && world.member(leader.member)))) return;
            world.tell(`${self}: is prepared to ${step.start}`);
            member.pod!.startedWith = description;
            return startSidecar(world, member);
    }
}
