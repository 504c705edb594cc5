import assert from "node:assert/strict";
import { existsSync, readdirSync, renameSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { claimDirectory } from "../../sandbox/faults";
import { onControlPlane } from "../../sandbox/node/folders";
import { run } from "../../sandbox/support/run";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { underLoad } from "./support/load";
import { scenario } from "./support/scenario";

scenario("set-aside", "set-aside data on a small volume", (s) => {
    const [project, etcd] = [s.project(), new Etcd(s.kubectl, "db")];
    const sized = (size: string, triggers = {}) =>
        project.component("EtcdCluster", "db", {
            namespace: s.namespace,
            storage: { size, className: "sized" },
            triggers,
        });
    let member: string, volume: string;
    const kept = () => readdirSync(join(volume, "set-aside"));

    /** Leaves too little room for another write-ahead log. */
    async function fill(folder: string) {
        const { bavail, bsize } = statfsSync(volume);
        await run(["fallocate", "--length", String(bavail * bsize - 60 * 2 ** 20), join(volume, folder, "filler")]);
    }

    async function loseLog() {
        const earlier = (await etcd.events("DataSetAside")).length;
        renameSync(join(volume, "data/member/wal"), join(volume, "data/member/lost"));
        await s.kubectl.run(["delete", "pod", member, "--now"]);
        await waitFor("data to be set aside", 60, async () => (await etcd.events("DataSetAside")).length > earlier);
    }

    const rejoin = () => loseLog().then(() => etcd.whole());

    it("is deleted to make room for the member's copy", async () => {
        await sized("1Gi").up();
        [member] = await etcd.followers();
        volume = onControlPlane(await claimDirectory(s.namespace, `data-${member}`));
        await underLoad(etcd, () => fill("data").then(rejoin));
        assert.deepEqual(kept(), []);
        assert.match((await etcd.events("SpaceFreed")).join(), /less than half of the volume would be free/);
    });

    it("is kept while there is room, but only the newest", async () => {
        await rejoin();
        const [first] = kept();
        await rejoin();
        assert.ok(first && kept().length === 1 && kept()[0] > first, kept().join());
    });

    const fromRelease = "set-aside/2026-01-01T00-00-00.000Z";

    it("holds up the member if it may be the only copy of a write, and fails an update with the fix", async () => {
        renameSync(join(volume, "set-aside", kept()[0]), join(volume, fromRelease));
        await fill(fromRelease);
        renameSync(join(volume, "data/member/wal"), join(volume, fromRelease, "wal"));
        await s.kubectl.run(["delete", "pod", member, "--now"]);
        await etcd.says(member, /may hold the only copy of a write/);
        const output = await sized("1Gi", { retry: "1" }).failingUp();
        assert.match(output, new RegExp(`${member}: it needs \\d+ MiB to copy the data and has \\d+ MiB free`));
        assert.ok(output.includes(`${member} -c prepare -- rm -r /var/lib/etcd/${fromRelease}`), output);
        assert.equal((await etcd.events("NoRoomToJoin")).length, 1);
        // The command that the error gives works in the waiting pod.
        await s.kubectl.run([
            "exec",
            member,
            "-c",
            "prepare",
            "--",
            "rm",
            "-r",
            `/var/lib/etcd/${fromRelease}/member/snap`,
        ]);
    });

    it("stays when a larger storage.size lets the member join", async () => {
        await underLoad(etcd, () => sized("2Gi", { retry: "1" }).up());
        assert.ok(existsSync(join(volume, fromRelease, "filler")));
    });
});
