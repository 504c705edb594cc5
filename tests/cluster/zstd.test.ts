// The unit tests may run on a Node without zstd, so this runs on the agent's.
import assert from "node:assert/strict";
import { join } from "node:path";
import { startInPod } from "../../sandbox/clients/pod-program";
import { scenario } from "./support/scenario";

scenario("zstd", "a backup that is compressed with zstd", (s) => {
    it("is read back whole, wherever the network cuts its last bytes", async () => {
        const program = await startInPod(s.kubectl, join(__dirname, "support", "read-in-pieces.ts"), {});
        assert.deepEqual(JSON.parse(await program.line()), { endsInEmptyFrame: true, failures: [] });
    });
});
