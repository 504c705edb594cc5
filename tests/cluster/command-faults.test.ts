// No fault of a node is lifted.
import assert from "node:assert/strict";
import { findPod, powerOff, stopApiServer, suspendContainer } from "../../sandbox/faults";
import { WORKERS } from "../../sandbox/node/addresses";
import { Both, unhurried, withBoth } from "./support/both";
import { ownVolumes, Quorate } from "./support/command";
import { underLoad } from "./support/load";
import { scenario } from "./support/scenario";

scenario("command-faults", "the quorate command when things are worst", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl, unhurried);
    const { etcd, mysql } = both;
    const quorate = new Quorate(s);
    const clusters = Object.entries({ db: etcd, shop: mysql });
    const memberOn = async (cluster, node: string) =>
        (await cluster.pods()).find(({ spec }) => spec.nodeName === node).metadata.name;
    const common = { namespace, ...ownVolumes("network") };

    it("shows an update in progress, and one that failed", async () => {
        await withBoth(project, common).up();
        for (const cluster of both.each)
            assert.deepEqual((await cluster.pods()).map(({ spec }) => spec.nodeName).sort(), WORKERS);
        await both.underLoad(() => both.whole());
        const watching = await quorate.start(["status", "db", "--watch"]);
        await watching.prints(/HEALTHY/);
        await withBoth(project, common, { etcd: { image: "localhost/missing:1" } }).failingUp();
        await watching.prints(/Update +in progress: waiting for db-/);
        watching.child.kill();
        const { code, problems } = await quorate.becomes("db", "degraded");
        assert.equal(code, 2);
        assert.match(
            problems.map(({ text }) => text).join("\n"),
            /^db-\d does not serve: cannot pull the image.*\nThe last update failed: db-/,
        );
        await quorate.refuses(["restart", "db", await etcd.leader()], /no majority without it/);
        await withBoth(project, common).up();
    });

    it("tells of an agent that hangs, and the command that it gives mends that", async () => {
        for (const [name, cluster] of clusters) {
            const [silent, other] = await cluster.followers();
            s.atEnd(suspendContainer(await findPod(namespace, silent), "agent"));
            const { problems } = await quorate.becomes(name, "degraded");
            assert.match(problems[0].text, new RegExp(`^${silent} .*its agent does not answer`));
            await quorate.refuses(["restart", name, other], /no majority without it/);
            await quorate.refuses(["switchover", name, "--to", silent], /does not answer/);
            await underLoad(cluster, () => quorate.run(...problems[0].fixes[0].split(" ").slice(1)));
            assert.equal((await quorate.status(name)).health, "healthy");
        }
    });

    it("sees a dead node before Kubernetes does, and replaces its members only once told that it is off", async () => {
        const { node: firstLost } = await findPod(namespace, await mysql.leader());
        const lost = { db: await memberOn(etcd, firstLost), shop: await memberOn(mysql, firstLost) };
        await powerOff(firstLost);
        for (const [name] of clusters) {
            const { members, problems } = await quorate.becomes(name, "degraded");
            assert.equal(members.find((member) => member.name === lost[name]).state, "its node does not answer");
            assert.match(
                problems[0].fixes.join("\n"),
                new RegExp(`quorate replace ${name} ${lost[name]} -n ${namespace}`),
            );
        }
        await quorate.refuses(["restart", "db", lost.db], /its node does not answer.*quorate replace/);
        await quorate.refuses(["replace", "shop", lost.shop, "--yes"], /Make sure that the node is off.*--node-is-off/);
        assert.equal(await quorate.run("shell", "shop", "--", "-Ne", "SELECT @@read_only"), "0");
        const logs = await quorate.attempt(["logs", "db"]);
        assert.deepEqual(
            [logs.code, logs.stdout !== "", logs.stderr.includes(`Cannot read the log of ${lost.db}`)],
            [0, true, true],
        );
        await both.underLoad(() =>
            Promise.all(clusters.map(([name]) => quorate.run("replace", name, lost[name], "--yes", "--node-is-off"))),
        );
        for (const [name] of clusters) assert.equal((await quorate.status(name)).health, "healthy");
    });

    it("says that the majority is lost, refuses to make it worse, and still writes a report", async () => {
        const nodes = (await mysql.pods()).map(({ spec }) => spec.nodeName);
        const node = nodes.find((each, index) => nodes.indexOf(each) !== index);
        const survivor = (await mysql.pods()).find(({ spec }) => spec.nodeName !== node).metadata.name;
        const lost = await memberOn(mysql, node);
        await powerOff(node);
        const { code, problems } = await quorate.becomes("shop", "down");
        assert.deepEqual([code, problems[0].text], [3, "The majority is lost: 1 of 3 members run."]);
        assert.match(problems[0].fixes.join(" "), /triggers\.recover/);
        for (const member of [survivor, lost])
            await quorate.refuses(["replace", "shop", member, "--yes", "--node-is-off"], /no majority without it/);
        await quorate.refuses(["switchover", "shop"], /No member of shop answers as the primary/);
        assert.match(await quorate.run("list"), /^shop +mysql .* down +0\/3/m);
        assert.match(await quorate.run("report", "shop"), /\.tar\.gz$/);
        const { stdout, stderr } = await quorate.attempt(["shell", "shop", "--", "-Ne", "SELECT @@hostname"]);
        assert.deepEqual([stdout.trim(), /There is no primary/.test(stderr)], [survivor, true]);
    });

    it("does not take a silent API server for a verdict", async () => {
        await stopApiServer();
        await quorate.refuses(["status", "shop"], /the API server does not answer/);
    });
});
