import assert from "node:assert/strict";
import type { VolumeNote } from "../../agent/cluster/record";
import { decideStart, type StartObservation, type StartStep } from "../../agent/member/decide-start";
import type { Marker } from "../../agent/member/volume";
import { aRecord, assertSays, seatsOf, three, volumeOf } from "./support/cluster";

type Change = Partial<Omit<StartObservation, "marker">> & { marker?: Partial<Marker> };

/** By default m-0 restarts with its data. Its own note is up to date unless `notes` says otherwise. */
function observe({ self = "m-0", holdsData = true, ...change }: Change = {}): StartObservation {
    const record = "record" in change ? change.record : aRecord();
    const used = holdsData ? { started: true, record: record ?? aRecord() } : {};
    const marker: Marker = { format: 1, member: self, volume: volumeOf(self), ...used, ...change.marker };
    const notes = { [self]: { volume: marker.volume, holdsData, record: marker.record }, ...change.notes };
    return {
        self,
        described: three,
        version: "3.7",
        holdsData,
        foreignFiles: [],
        othersServe: false,
        ...change,
        record,
        marker,
        notes,
    };
}

const decide = (change?: Change): StartStep => decideStart(observe(change));
const empty = (member: string): VolumeNote => ({ volume: volumeOf(member), holdsData: false });
const filled = (member: string, record = aRecord()): VolumeNote => ({
    volume: volumeOf(member),
    holdsData: true,
    record,
});
const wiped = { holdsData: false, marker: { volume: "new" } };
const unfounded = { holdsData: false, record: undefined };

describe("decideStart", () => {
    describe("on a volume that it has not seen", () => {
        it("marks an empty one as its own", () => {
            assert.deepEqual(decideStart({ ...observe(unfounded), marker: undefined }), { do: "renew-volume" });
        });

        it("refuses files that Quorate did not write", () => {
            const step = decideStart({ ...observe(unfounded), marker: undefined, foreignFiles: ["ibdata1", "mysql"] });
            assertSays(step, "refuse", /m-0 .*\(ibdata1, mysql\)\. Nothing was changed/);
        });

        it("refuses the volume of another member", () => {
            assertSays(decide({ marker: { member: "m-2" } }), "refuse", /belongs to the member m-2/);
        });

        it("refuses the data of another cluster", () => {
            assertSays(decide({ marker: { record: aRecord({ id: "other" }) } }), "refuse", /another cluster/);
        });
    });

    it("brings the note on its claim up to date before anything else", () => {
        const stale = [
            undefined,
            { ...filled("m-0"), volume: "former" },
            { ...filled("m-0"), holdsData: false },
            filled("m-0", aRecord({ serial: 1 })),
        ];
        for (const note of stale) assert.deepEqual(decide({ notes: { "m-0": note } }), { do: "write-note" });
    });

    describe("with no record", () => {
        it("founds the cluster once every member has reported an empty volume", () => {
            const step = decide({ ...unfounded, notes: { "m-1": empty("m-1"), "m-2": empty("m-2") } });
            assert.deepEqual(step, { do: "found", founders: aRecord().founders });
        });

        it("never takes a member's silence for an empty volume, and says whom it waits for", () => {
            assertSays(decide({ ...unfounded, notes: { "m-1": undefined } }), "wait", /for m-1, m-2 to report/);
        });

        it("rebuilds it from the newest copy on any claim, even one beyond the described size", () => {
            const newest = aRecord({ serial: 9 });
            const step = decide({
                ...unfounded,
                described: ["m-0"],
                notes: { "m-1": filled("m-1"), "m-4": filled("m-4", newest) },
            });
            assert.deepEqual(step, { do: "restore-record", record: newest });
        });

        it("refuses volumes from different clusters", () => {
            const step = decide({ record: undefined, notes: { "m-1": filled("m-1", aRecord({ id: "other" })) } });
            assertSays(step, "refuse", /m-0, m-1 are not all of one cluster/);
        });

        it("does not found over data that has no record", () => {
            const notes = { "m-1": { ...empty("m-1"), holdsData: true }, "m-2": empty("m-2") };
            assert.equal(decide({ ...unfounded, notes }).do, "refuse");
        });
    });

    it("replaces a record that was put back to an older state", () => {
        const newer = aRecord({ serial: 6 });
        const notes = { "m-1": filled("m-1", newer), "m-2": filled("m-2", aRecord({ id: "other", serial: 99 })) };
        assert.deepEqual(decide({ notes }), { do: "restore-record", record: newer });
    });

    it("starts a founder with the founders' list", () => {
        assert.deepEqual(decide({ holdsData: false }), { do: "start", start: "found" });
    });

    describe("with its data", () => {
        it("resumes after a full stop or a drain, with no peer in sight and no change of membership", () => {
            assert.deepEqual(decide(), { do: "start", start: "resume" });
        });

        it("restarts the cluster alone only if the record names it", () => {
            assert.deepEqual(decide({ record: aRecord({ recoveringFrom: "m-0" }) }), { do: "start", start: "recover" });
            assert.deepEqual(decide({ record: aRecord({ recoveringFrom: "m-1" }) }), { do: "start", start: "resume" });
        });

        it("refuses an older version than wrote it", () => {
            assertSays(decide({ version: "3.6" }), "refuse", /3\.6, but the data was written by 3\.7/);
        });

        it("sets condemned data aside only while the others serve", () => {
            const marker = { condemned: "it is corrupt" };
            assert.deepEqual(decide({ marker, othersServe: true }), { do: "renew-volume", why: "it is corrupt" });
            assert.deepEqual(decide({ marker }), { do: "start", start: "resume" });
        });

        it("keeps voting after it has lost its seat, until it has been expelled", () => {
            const seats = seatsOf(["m-0"]);
            const leaving = aRecord({ seats, leaving: volumeOf("m-1") });
            assert.deepEqual(decide({ self: "m-1", record: leaving }), { do: "start", start: "resume" });
            assertSays(decide({ self: "m-1", record: aRecord({ seats }) }), "wait", /make this pod a member/);
        });

        it("never resumes from before it was removed, and keeps that data until it can be replaced", () => {
            const record = aRecord({ seats: seatsOf(three, { "m-0": { standing: "joining" } }) });
            assertSays(decide({ record, othersServe: true }), "renew-volume", /left the cluster/);
            assert.equal(decide({ record }).do, "wait");
        });
    });

    describe("without its data", () => {
        it("does not return as a cluster of its own when no peer answers, even as the first member", () => {
            assertSays(decide(wiped), "wait", /a majority of m-1, m-2 to serve, or for triggers\.recover/);
        });

        it("waits for a person where it was the only member", () => {
            const step = decide({ ...wiped, record: aRecord({ seats: seatsOf(["m-0"]) }) });
            assertSays(step, "wait", /is waiting for triggers\.recover$/);
        });

        it("notices that the data under its own marker is gone, and does not start as a founder again", () => {
            const step = decide({ holdsData: false, marker: { started: true, record: aRecord() } });
            assert.deepEqual(step, { do: "renew-volume", why: "its data is gone" });
        });

        it("takes its seat with the new volume after its node died, and then joins as a new member", () => {
            const seat = { volume: "new", standing: "rebuilding" } as const;
            assert.deepEqual(decide({ ...wiped, othersServe: true }), { do: "take-seat", seat });
            const record = aRecord({ seats: seatsOf(three, { "m-0": seat }) });
            assert.deepEqual(decide({ ...wiped, othersServe: true, record }), { do: "start", start: "join" });
        });

        it("only ever joins as an added ordinal, so that growing from one to three makes no second cluster", () => {
            const grown = (volume?: string): Change => ({
                self: "m-1",
                holdsData: false,
                record: aRecord({
                    founders: { "m-0": volumeOf("m-0") },
                    seats: seatsOf(["m-0"], { "m-1": { volume, standing: "joining" } }),
                }),
            });
            const seat = { volume: volumeOf("m-1"), standing: "joining" };
            assert.deepEqual(decide({ ...grown(), othersServe: true }), { do: "take-seat", seat });
            assert.deepEqual(decide({ ...grown(seat.volume), othersServe: true }), { do: "start", start: "join" });
            assert.equal(decide(grown(seat.volume)).do, "wait");
        });

        it("does not join before a recovery has ended", () => {
            assert.equal(
                decide({ ...wiped, othersServe: true, record: aRecord({ recoveringFrom: "m-1" }) }).do,
                "wait",
            );
        });
    });
});
