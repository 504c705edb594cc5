import assert from "node:assert/strict";
import { Progress } from "../../agent/backup/progress";
import { Restorer, tellOfStart } from "../../agent/runtime/rollout/restore";
import { apiServerDouble } from "./support/api-server";
import { localPorts } from "./support/ports";

const mebibyte = 2 ** 20;

describe("the progress of a restore", () => {
    const server = apiServerDouble();
    let now: number, shown: string[];
    const clock: any = { uptimeMs: () => now };
    beforeEach(() => void ([now, shown] = [0, []]));

    it("is shown with the bytes done and the rate, and less often as time passes", () => {
        const count = new Progress(clock, (line) => shown.push(line)).transfer("downloading", 7200 * mebibyte);
        for (now = 1000; now <= 3_600_000; now += 1000) count(2 * mebibyte);
        assert.deepEqual(shown.slice(0, 2), ["downloading", "downloading: 10 MiB of 7200 MiB, 2.0 MiB/s"]);
        assert.ok(shown.length > 60 && shown.length < 100, `${shown.length} lines`);
    });

    it("includes the other members' copies, but not one that begins again and again", async () => {
        const restorer = new Restorer({ clock } as any, undefined, async () => undefined);
        const advancedAfter = async (bytes: number) => {
            now += 10_000;
            await restorer.followCopies({ call: async () => bytes } as any, [{ member: "m-1", address: "" }]);
            return restorer.progress.advancedAt === now;
        };
        const advances = [];
        for (const bytes of [100, 200, 200, 0, 150, 300]) advances.push(await advancedAfter(bytes));
        assert.deepEqual(advances, [true, true, false, false, false, true]);
    });

    it("ends once one Job's pod has been killed six times", async () => {
        server.objects["configmaps/m-restore"] = {};
        const start = (job: string) => tellOfStart({ ...localPorts, api: server.api, cluster: "m" } as any, job);
        for (let starts = 0; starts < 6; starts++) await start("first");
        await assert.rejects(start("first"), /killed 6 times\. If it runs out of memory, raise restore\.resources/);
        await start("second");
        assert.equal(server.objects["configmaps/m-restore"].data.started, "second");
    });
});
