import assert from "node:assert/strict";
import { repository } from "../../sandbox/paths";
import { Both, unhurried, withBoth } from "./support/both";
import { ownVolumes, Quorate } from "./support/command";
import { latestRelease } from "./support/release";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";
import { buildCommit } from "./support/upgrade";

scenario("command-release", "the quorate command and hibernation, on clusters of the latest release", (s) => {
    const { kubectl, namespace } = s;
    const earlier = s.project(null).directory;
    const project = s.project(earlier);
    const both = new Both(kubectl, unhurried);
    const quorate = new Quorate(s);
    const names = ["db", "shop"];
    let args: object;

    it("reads them, and backs them up", async () => {
        await buildCommit(latestRelease, earlier);
        args = { namespace, ...ownVolumes(), backup: { s3: await (await startS3(s)).argumentFor(kubectl) } };
        await withBoth(project, args).up();
        for (const name of names) {
            const id = await quorate.run("backup", name);
            assert.match(await quorate.run("backups", name), new RegExp(`^${id} `));
            const { members, certificates, backups } = await quorate.becomes(name, "healthy");
            assert.ok(members.every(({ disk, version }) => disk && version) && certificates.length > 0 && backups.last);
        }
        assert.equal(await quorate.run("shell", "db", "--", "put", "a", "1"), "OK");
        assert.equal(await quorate.run("shell", "shop", "--", "-Ne", "SELECT CURRENT_USER()"), "root@%");
    });

    it("switches them over, and restarts and replaces a member, with no diff", async () => {
        const steps = async (name: string) => {
            await quorate.run("switchover", name);
            await quorate.run("restart", name, "1");
            await quorate.run("replace", name, "2", "--yes");
        };
        await both.underLoad(() => Promise.all(names.map(steps)));
        await project.expectNoDiff();
    });

    it("hibernates them in the update that upgrades the package", async () => {
        await withBoth(project.use(repository), { ...args, hibernate: true }).up();
        assert.deepEqual(await kubectl.list("pods", "quorate/cluster"), []);
        for (const name of names) {
            const { code, problems } = await quorate.becomes(name, "hibernating");
            assert.deepEqual([code, problems], [4, []]);
            for (const command of ["backup", "shell", "switchover"])
                await quorate.refuses([command, name], /hibernates\. To wake it/);
        }
    });

    it("wakes them with every write, on the same volumes and with no copy", async () => {
        const joins = async () => Promise.all(both.each.map((cluster) => cluster.events("Joining")));
        const before = await joins();
        await withBoth(project, args).up();
        await both.underLoad(() => both.whole());
        assert.deepEqual(await joins(), before);
        for (const name of names) assert.deepEqual((await quorate.status(name)).problems, []);
    });
});
