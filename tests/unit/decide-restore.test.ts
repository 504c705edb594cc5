import assert from "node:assert/strict";
import type { RestoreSpec } from "../../agent/contract/backup";
import { decideStart, type StartObservation, type StartStep } from "../../agent/core/decide/start";
import { type ClusterRecord, type Marker, restoreKey, type VolumeInfo } from "../../agent/core/record";
import { aRecord, assertSays, membershipsOf, three, volumeOf } from "./support/cluster";
import { decideIn, gone, type MemberChange, type Situation, unready } from "./support/rollout";

const restore: RestoreSpec = { store: { volumeClaimName: "backups" }, cluster: "db/m" };
const key = restoreKey(restore);
const empty = (member: string): VolumeInfo => ({ volume: volumeOf(member), holdsData: false });

describe("a member of a cluster that is to be restored", () => {
    function decide(self: string, own: Partial<Marker> = {}, change: Partial<StartObservation> = {}): StartStep {
        const marker: Marker = { format: 1, member: self, volume: volumeOf(self), ...own };
        const volumeInfo = { volume: marker.volume, holdsData: change.holdsData ?? false, record: marker.record };
        const others = change.volumes ?? Object.fromEntries(three.map((member) => [member, empty(member)]));
        return decideStart({
            ...{ self, desired: three, version: "3.7", marker, restore: key },
            ...{ holdsData: false, foreignFiles: [], othersServe: false },
            ...change,
            volumes: { ...others, [self]: volumeInfo },
        });
    }
    const initialMembers = { "m-0": volumeOf("m-0") };
    const record: ClusterRecord = aRecord({ initialMembers, memberships: membershipsOf(["m-0"]), restored: key });

    it("never founds it empty: the first awaits the data, and the others the first", () => {
        assert.deepEqual(decide("m-0"), { do: "await-restore" });
        assertSays(decide("m-1"), "wait", /for m-0 to be restored/);
    });

    it("founds it alone, on the very data that is asked for", () => {
        assert.deepEqual(decide("m-0", { delivered: key }), { do: "bootstrap", initialMembers, restored: key });
        assert.deepEqual(decide("m-0", { delivered: "an earlier choice" }), { do: "await-restore" });
    });

    it("founds nothing while another volume may hold data, or does", () => {
        const beside = (volumeInfo?: VolumeInfo): StartStep =>
            decide("m-0", { delivered: key }, { volumes: { "m-1": empty("m-1"), "m-2": volumeInfo } });
        assertSays(beside(undefined), "wait", /m-2 to report/);
        assert.equal(beside({ volume: "v", holdsData: true, record: aRecord() }).do, "restore-record");
    });

    it("leaves delivered data unused once restore is removed", () => {
        const step = decide("m-0", { delivered: key }, { restore: undefined });
        assert.deepEqual(step, { do: "bootstrap", initialMembers: aRecord().initialMembers });
    });

    it("takes up the data once bootstrapped, even if restore has been removed, and resumes from then on", () => {
        assert.deepEqual(decide("m-0", { delivered: key }, { record, restore: undefined }), { do: "adopt-restore" });
        const resumed = decide("m-0", { started: true, record }, { record, holdsData: true });
        assert.deepEqual(resumed, { do: "start", start: "resume" });
    });

    it("is neither restored again nor bootstrapped empty when its volume is lost", () => {
        assertSays(decide("m-0", { volume: "new" }, { record }), "wait", /triggers\.recover/);
    });
});

describe("an update that is to restore", () => {
    const fresh: MemberChange = { ...unready, volumeInfo: empty("any") };
    const decide = (change: Situation = {}) => decideIn({ record: null, all: fresh, spec: { restore }, ...change });

    it("gives the first member the data once every volume is known to be empty", () => {
        assert.deepEqual(decide(), { do: "restore-data", member: "m-0" });
        assertSays(decide({ members: { 2: { volumeInfo: undefined } } }), "wait", /m-2/);
        assert.equal(decide({ spec: {} }).do, "wait");
    });

    it("does not, while any claim holds data or the first pod is going", () => {
        const used = { volumeInfo: { volume: "v", holdsData: true } };
        const cases: Situation["members"][] = [
            { 1: used },
            { 5: used },
            { 0: gone },
            { 0: { pod: { terminating: true } } },
        ];
        for (const members of cases) assert.equal(decide({ members }).do, "wait");
    });

    it("first grows a volume that the data did not fit", () => {
        const spec = { restore, storage: { size: "2Gi", bytes: 2 ** 31 } };
        assert.deepEqual(decide({ spec }), { do: "grow-claim", member: "m-0" });
        const all = { ...fresh, claim: { bound: true, bytes: 2 ** 31, capacity: 2 ** 30 } };
        assertSays(decide({ spec, all }), "wait", /volume of m-0 to grow/);
    });

    it("fails on a cluster that exists, or was restored from other data", () => {
        assertSays(decideIn({ spec: { restore } }), "fail", /exists already, and a restore never overwrites/);
        for (const other of [{ cluster: "db/n" }, { backup: "1" }, { until: "latest" }, { file: "a.sql" }]) {
            const step = decideIn({ spec: { restore: { ...restore, ...other } }, record: { restored: key } });
            assertSays(step, "fail", /was restored from other data/);
        }
    });

    it("does nothing more once it has, even if the store moves or restore is removed", () => {
        const record = { restored: key, storage: { size: "1Gi", bytes: 2 ** 30 } };
        for (const plan of [restore, { ...restore, store: { volumeClaimName: "moved" } }, undefined])
            assert.deepEqual(decideIn({ spec: { restore: plan }, record }), { do: "finish" });
    });
});
