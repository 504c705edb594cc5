import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { repository } from "../../sandbox/paths";
import { run } from "../../sandbox/support/run";
import { withBoth } from "./support/both";
import { Etcd } from "./support/etcd";
import { assertNoneFailed, underLoad } from "./support/load";
import { Mysql } from "./support/mysql";
import { scenario } from "./support/scenario";

/** The first commit with format 1 of everything that is stored. Every later one must take over from it. */
const earlierCommit = process.env.UPGRADE_FROM ?? "5fbd0ae60eed8c2dc85e0b449a4c585f6d5bccac";

scenario("upgrade", "an upgrade of the package", (s) => {
    const { kubectl, namespace } = s;
    const earlier = s.project(null).directory;
    const project = withBoth(s.project(earlier), { namespace });
    const [etcd, mysql] = [new Etcd(kubectl, "db"), new Mysql(kubectl, "shop")];
    const lasting = async () => {
        const objects = await kubectl.list<any>("statefulsets,pvc,services,secrets,poddisruptionbudgets");
        return Object.fromEntries(
            objects.map(({ kind, metadata, data }) => [`${kind} ${metadata.name}`, [metadata.uid, data]]),
        );
    };

    it("starts from clusters that an earlier commit deployed", async () => {
        await run(["git", "archive", "--output", join(earlier, "sources.tar"), earlierCommit], { cwd: repository });
        await run(["tar", "--extract", "--file", "sources.tar"], { cwd: earlier });
        symlinkSync(join(repository, "node_modules"), join(earlier, "node_modules"));
        await run(["npm", "run", "build"], { cwd: earlier });
        await project.up();
        assert.equal(await etcd.client(["put", "a", "1"]), "OK");
    });

    it("shows the restart in a preview", async () => {
        const preview = await project.use(repository).run("preview");
        assert.equal(
            preview.match(/restart one at a time, because .*this release of Quorate has another agent/g)?.length >= 2,
            true,
            preview,
        );
    });

    it("replaces no StatefulSet, volume, Service or Secret, and loses no write", async () => {
        const [before, pods] = [await lasting(), { ...(await etcd.incarnations()), ...(await mysql.incarnations()) }];
        const tally = await underLoad(etcd, () => underLoad(mysql, () => project.up()));
        assertNoneFailed(tally);
        assert.deepEqual(await lasting(), before);
        for (const [member, incarnation] of Object.entries({
            ...(await etcd.incarnations()),
            ...(await mysql.incarnations()),
        }))
            assert.notEqual(incarnation, pods[member]);
        assert.equal(await etcd.client(["get", "a", "--print-value-only"]), "1");
        await project.expectNoDiff();
    });
});
