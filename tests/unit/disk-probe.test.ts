import assert from "node:assert/strict";
import { DiskProbe } from "../../agent/core/disk-probe";
import { Volume } from "../../agent/core/volume";
import { localPorts } from "./support/ports";
import { scratchFolder } from "./support/scratch";

const mebibyte = 2 ** 20;

describe("the probe of a member's volume", () => {
    const folder = scratchFolder();

    function probeOf(disk = {}) {
        const time = { ms: 0 };
        const clock = { ...localPorts.clock, uptimeMs: () => time.ms };
        const ports = { ...localPorts, clock, disk: { ...localPorts.disk, ...disk }, log: assert.fail };
        const volume = new Volume(ports, folder());
        return { probe: new DiskProbe(ports, volume), time, volume };
    }

    async function faultOf(disk: object) {
        const { probe } = probeOf(disk);
        await probe.probe();
        return probe.fault;
    }

    it("finds no fault with a real disk, and leaves nothing that counts as foreign", async () => {
        const { probe, volume } = probeOf();
        await probe.probe();
        assert.equal(probe.fault, undefined);
        assert.ok(localPorts.disk.exists(volume.probeFile));
        assert.deepEqual(volume.foreignFiles(), []);
    });

    it("calls a volume stalled while one write has taken over 8 s, and begins no second", async () => {
        const ends: (() => void)[] = [];
        const { probe, time } = probeOf({ write: () => new Promise<void>((resolve) => ends.push(resolve)) });
        void probe.probe();
        time.ms = 8000;
        assert.equal(probe.fault, undefined);
        time.ms = 8001;
        const joined = probe.probe();
        assert.deepEqual([probe.fault, ends.length], ["stalled", 1]);
        ends[0]();
        await joined;
        assert.equal(probe.fault, undefined);
    });

    it("calls a volume full below 32 MiB, or a twentieth of a small one", async () => {
        const withFree = (size: number, free: number) =>
            faultOf({ usage: () => ({ sizeBytes: size * mebibyte, freeBytes: free * mebibyte }) });
        assert.deepEqual(
            [await withFree(20_000, 32), await withFree(20_000, 31), await withFree(100, 5), await withFree(100, 4)],
            [undefined, "full", undefined, "full"],
        );
    });

    it("tells a lack of space from other errors", async () => {
        const after = (code: string) => faultOf({ write: () => Promise.reject(Object.assign(new Error(), { code })) });
        assert.deepEqual(
            [await after("ENOSPC"), await after("EDQUOT"), await after("EROFS")],
            ["full", "full", "failing"],
        );
    });
});
