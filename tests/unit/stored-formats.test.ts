// These texts are on users' volumes, claims and ConfigMaps. Never edit one: add a sample for a new format beside it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { claimName, stateName } from "../../agent/contract/names";
import { decideStart, type StartObservation } from "../../agent/core/decide/start";
import { bootstrapRecord, votersOf } from "../../agent/core/record";
import { recordOf, volumeInfoOf } from "../../agent/core/record-store";
import {
    decodeMarker,
    decodeRecord,
    decodeVolumeInfo,
    encodeMarker,
    encodeRecord,
    encodeVolumeInfo,
} from "../../agent/core/stored-formats";
import { Volume } from "../../agent/core/volume";
import { aSpec } from "./support/cluster";
import { localPorts } from "./support/ports";
import { scratchFolder } from "./support/scratch";

const record = `{
    "format": 1, "id": "6f1c0a52-3b7e-4c19-9d55-0e8a41b7c2d3", "serial": 12, "foundedAt": "2026-03-01T10:00:00.000Z",
    "founders": { "topo-1": "v1", "topo-2": "v2", "topo-3": "v3" },
    "seats": {
        "topo-1": { "volume": "v1", "standing": "established" },
        "topo-2": { "volume": "v2b", "standing": "rebuilding" },
        "topo-3": { "standing": "joining" }
    },
    "leaving": "v4", "version": "3.6", "upgradingTo": "3.7", "recovered": "march", "recoveringFrom": "topo-1"
}`;
const marker = `{ "format": 1, "member": "topo-1", "volume": "v1", "started": true, "condemned": "corrupt", "record": ${record} }`;
const volumeInfo = `{ "volume": "v1", "holdsData": true, "record": ${record} }`;

describe("format 1 of what the agent stores", () => {
    const root = scratchFolder();

    function read(): StartObservation {
        writeFileSync(join(root(), "quorate.json"), marker);
        return {
            self: "topo-1",
            desired: ["topo-1", "topo-2", "topo-3"],
            version: "3.7",
            marker: new Volume(localPorts, root()).marker(),
            holdsData: true,
            foreignFiles: [],
            record: recordOf({ data: { record } }),
            volumes: { "topo-1": volumeInfoOf({ metadata: { annotations: { "quorate/volume": volumeInfo } } }) },
            othersServe: false,
        };
    }

    it("is looked for where it was put", () => {
        assert.deepEqual([stateName("topo"), claimName("topo-1")], ["topo-state", "data-topo-1"]);
    });

    it("keeps its meaning in the record", () => {
        assert.deepEqual(votersOf(read().record!.memberships), ["topo-1", "topo-2"]);
        assert.deepEqual(decideStart(read()), { do: "start", start: "recover" });
        assert.equal(decideStart({ ...read(), version: "3.5" }).do, "fail");
    });

    it("keeps its meaning in the volume's marker", () => {
        assert.deepEqual(decideStart({ ...read(), othersServe: true }), { do: "renew-volume", why: "corrupt" });
        assert.deepEqual(decideStart({ ...read(), holdsData: false }), { do: "renew-volume", why: "its data is gone" });
    });

    it("keeps its meaning in the claim's annotation, from which a lost record is restored whole", () => {
        const step: any = decideStart({ ...read(), record: undefined });
        assert.deepEqual([step.do, JSON.parse(encodeRecord(step.record))], ["restore-record", JSON.parse(record)]);
    });

    it("is written back as it was read, with the keys of any later release", () => {
        const later = (text: string) =>
            text.replaceAll('"format": 1,', '"format": 1, "later": 1,').replace('"joining"', '"joining", "later": 2');
        for (const [text, decode, encode] of [
            [record, decodeRecord, encodeRecord],
            [marker, decodeMarker, encodeMarker],
            [volumeInfo, decodeVolumeInfo, encodeVolumeInfo],
        ] as any)
            assert.deepEqual(JSON.parse(encode(decode(later(text)))), JSON.parse(later(text)));
    });

    it("is what a new cluster writes, for an earlier release to read after a revert", () => {
        const spec = aSpec({ triggers: { recover: "march" } });
        const written = bootstrapRecord("id", { "topo-1": "v1" }, spec, new Date("2026-03-01T10:00:00Z"));
        assert.deepEqual(JSON.parse(encodeRecord(written)), {
            format: 1,
            id: "id",
            serial: 0,
            foundedAt: "2026-03-01T10:00:00.000Z",
            founders: { "topo-1": "v1" },
            seats: { "topo-1": { volume: "v1", standing: "established" } },
            recovered: "march",
        });
    });
});
