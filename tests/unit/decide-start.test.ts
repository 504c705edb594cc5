import assert from "node:assert/strict";
import { decideStart, type StartObservation, type StartStep } from "../../agent/core/decide/start";
import type { Marker, VolumeInfo } from "../../agent/core/record";
import { aRecord, assertSays, membershipsOf, three, volumeOf } from "./support/cluster";

type Change = Partial<Omit<StartObservation, "marker">> & { marker?: Partial<Marker> };

/** By default m-0 restarts with its data. Its own claim is up to date unless `volumes` says otherwise. */
function observe({ self = "m-0", holdsData = true, ...change }: Change = {}): StartObservation {
    const record = "record" in change ? change.record : aRecord();
    const used = holdsData ? { started: true, record: record ?? aRecord() } : {};
    const marker: Marker = { format: 1, member: self, volume: volumeOf(self), ...used, ...change.marker };
    const volumes = { [self]: { volume: marker.volume, holdsData, record: marker.record }, ...change.volumes };
    return {
        self,
        desired: three,
        version: "3.7",
        holdsData,
        foreignFiles: [],
        othersServe: false,
        ...change,
        record,
        marker,
        volumes,
    };
}

const decide = (change?: Change): StartStep => decideStart(observe(change));
const empty = (member: string): VolumeInfo => ({ volume: volumeOf(member), holdsData: false });
const filled = (member: string, record = aRecord()): VolumeInfo => ({
    volume: volumeOf(member),
    holdsData: true,
    record,
});
const wiped = { holdsData: false, marker: { volume: "new" } };
const unfounded = { holdsData: false, record: undefined };

describe("decideStart", () => {
    it("neither resumes nor joins on a claim that the leader is deleting", () => {
        const memberships = membershipsOf(three, { "m-0": { phase: "rebuilding", lostClaim: "uid" } });
        assertSays(decide({ record: aRecord({ memberships }), othersServe: true }), "wait", /lost claim/);
    });

    describe("on a volume that it has not seen", () => {
        it("marks an empty one as its own", () => {
            assert.deepEqual(decideStart({ ...observe(unfounded), marker: undefined }), { do: "renew-volume" });
        });

        it("refuses files that Quorate did not write", () => {
            const step = decideStart({ ...observe(unfounded), marker: undefined, foreignFiles: ["ibdata1", "mysql"] });
            assertSays(step, "fail", /m-0 .*\(ibdata1, mysql\)\. Nothing was changed/);
        });

        it("refuses the volume of another member", () => {
            assertSays(decide({ marker: { member: "m-2" } }), "fail", /belongs to the member m-2/);
        });

        it("refuses the data of another cluster", () => {
            assertSays(decide({ marker: { record: aRecord({ id: "other" }) } }), "fail", /another cluster/);
        });
    });

    it("brings the annotation of its claim up to date before anything else", () => {
        const stale = [
            undefined,
            { ...filled("m-0"), volume: "former" },
            { ...filled("m-0"), holdsData: false },
            filled("m-0", aRecord({ serial: 1 })),
        ];
        for (const volumeInfo of stale)
            assert.deepEqual(decide({ volumes: { "m-0": volumeInfo } }), { do: "write-volume-info" });
    });

    describe("with no record", () => {
        it("founds the cluster once every member has reported an empty volume", () => {
            const step = decide({ ...unfounded, volumes: { "m-1": empty("m-1"), "m-2": empty("m-2") } });
            assert.deepEqual(step, { do: "bootstrap", initialMembers: aRecord().initialMembers });
        });

        it("never takes a member's silence for an empty volume, and says whom it waits for", () => {
            assertSays(decide({ ...unfounded, volumes: { "m-1": undefined } }), "wait", /for m-1, m-2 to report/);
        });

        it("rebuilds it from the newest copy on any claim, even one beyond the desired size", () => {
            const newest = aRecord({ serial: 9 });
            const step = decide({
                ...unfounded,
                desired: ["m-0"],
                volumes: { "m-1": filled("m-1"), "m-4": filled("m-4", newest) },
            });
            assert.deepEqual(step, { do: "restore-record", record: newest });
        });

        it("refuses volumes from different clusters", () => {
            const step = decide({ record: undefined, volumes: { "m-1": filled("m-1", aRecord({ id: "other" })) } });
            assertSays(step, "fail", /m-0, m-1 are not all of one cluster/);
        });

        it("does not found over data that has no record", () => {
            const volumes = { "m-1": { ...empty("m-1"), holdsData: true }, "m-2": empty("m-2") };
            assert.equal(decide({ ...unfounded, volumes }).do, "fail");
        });
    });

    it("replaces a record that was put back to an older state", () => {
        const newer = aRecord({ serial: 6 });
        const volumes = { "m-1": filled("m-1", newer), "m-2": filled("m-2", aRecord({ id: "other", serial: 99 })) };
        assert.deepEqual(decide({ volumes }), { do: "restore-record", record: newer });
    });

    it("starts an initial member with the initial member list", () => {
        assert.deepEqual(decide({ holdsData: false }), { do: "start", start: "bootstrap" });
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
            assertSays(decide({ version: "3.6" }), "fail", /3\.6, but the data was written by 3\.7/);
        });

        it("sets bad data aside only while the others serve", () => {
            const marker = { setAsideReason: "it is corrupt" };
            assert.deepEqual(decide({ marker, othersServe: true }), { do: "renew-volume", why: "it is corrupt" });
            assert.deepEqual(decide({ marker }), { do: "start", start: "resume" });
        });

        it("keeps voting after it has been removed, until it is off the member list", () => {
            const memberships = membershipsOf(["m-0"]);
            const leaving = aRecord({ memberships, leaving: volumeOf("m-1") });
            assert.deepEqual(decide({ self: "m-1", record: leaving }), { do: "start", start: "resume" });
            assertSays(decide({ self: "m-1", record: aRecord({ memberships }) }), "wait", /make this pod a member/);
        });

        it("never resumes from before it was removed, and keeps that data until it can be replaced", () => {
            const record = aRecord({ memberships: membershipsOf(three, { "m-0": { phase: "joining" } }) });
            assertSays(decide({ record, othersServe: true }), "renew-volume", /left the cluster/);
            assert.equal(decide({ record }).do, "wait");
        });
    });

    describe("without its data", () => {
        it("does not return as a cluster of its own when no peer answers, even as the first member", () => {
            assertSays(decide(wiped), "wait", /a majority of m-1, m-2 to serve, or for triggers\.recover/);
        });

        it("waits for a person where it was the only member", () => {
            const step = decide({ ...wiped, record: aRecord({ memberships: membershipsOf(["m-0"]) }) });
            assertSays(step, "wait", /is waiting for triggers\.recover$/);
        });

        it("notices that the data under its own marker is gone, and does not start as an initial member again", () => {
            const step = decide({ holdsData: false, marker: { started: true, record: aRecord() } });
            assert.deepEqual(step, { do: "renew-volume", why: "its data is gone" });
        });

        it("records its new volume after its node died, and then joins as a new member", () => {
            const membership = { volume: "new", phase: "rebuilding" } as const;
            assert.deepEqual(decide({ ...wiped, othersServe: true }), { do: "bind-volume", membership });
            const record = aRecord({ memberships: membershipsOf(three, { "m-0": membership }) });
            assert.deepEqual(decide({ ...wiped, othersServe: true, record }), { do: "start", start: "join" });
        });

        it("only ever joins as an added ordinal, so that growing from one to three makes no second cluster", () => {
            const grown = (volume?: string): Change => ({
                self: "m-1",
                holdsData: false,
                record: aRecord({
                    initialMembers: { "m-0": volumeOf("m-0") },
                    memberships: membershipsOf(["m-0"], { "m-1": { volume, phase: "joining" } }),
                }),
            });
            const membership = { volume: volumeOf("m-1"), phase: "joining" };
            assert.deepEqual(decide({ ...grown(), othersServe: true }), { do: "bind-volume", membership });
            assert.deepEqual(decide({ ...grown(membership.volume), othersServe: true }), {
                do: "start",
                start: "join",
            });
            assert.equal(decide(grown(membership.volume)).do, "wait");
        });

        it("does not join before a recovery has ended", () => {
            assert.equal(
                decide({ ...wiped, othersServe: true, record: aRecord({ recoveringFrom: "m-1" }) }).do,
                "wait",
            );
        });
    });
});
