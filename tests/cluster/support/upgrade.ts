import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { repository } from "../../../sandbox/paths";
import { run } from "../../../sandbox/support/run";
import { Both, withBoth } from "./both";
import { assertNoneFailed } from "./load";
import type { Scenario } from "./scenario";

export async function buildCommit(commit: string, folder: string) {
    await run(["git", "archive", "--output", join(folder, "sources.tar"), commit], { cwd: repository });
    await run(["tar", "--extract", "--file", "sources.tar"], { cwd: folder });
    symlinkSync(join(repository, "node_modules"), join(folder, "node_modules"));
    await run(["npm", "run", "build"], { cwd: folder });
}

/** The loader and the members' bundle of a built package. The first releases had one bundle for members and Jobs. */
export function memberAgentIn(folder: string, engine: string) {
    const files = ["loader.js", `${engine}-member.js.br`, `${engine}.js.br`];
    const [loader, bundle] = files.map((file) => join(folder, "dist/agent/bundles", file)).filter(existsSync);
    return Buffer.concat([readFileSync(loader), readFileSync(bundle)]);
}

/** Fails unless the ConfigMaps that hold an agent are just those that the StatefulSets and Jobs mount. */
export async function assertOnlyCurrentAgents(kubectl: Kubectl) {
    const mounted = (await kubectl.list<any>("statefulsets,jobs")).map(
        ({ spec }) => spec.template.spec.volumes.find(({ name }) => name === "quorate-code").configMap.name,
    );
    const present = (await kubectl.list<any>("configmaps")).filter(({ binaryData }) => binaryData);
    assert.deepEqual(new Set(present.map(({ metadata }) => metadata.name)), new Set(mounted));
}

/** The steps of an upgrade of the package, from that commit to the working tree. */
export function upgradeFrom(commit: string, s: Scenario) {
    const { kubectl, namespace } = s;
    const earlier = s.project(null).directory;
    const project = withBoth(s.project(earlier), { namespace });
    const both = new Both(kubectl);
    const lasting = async () => {
        const objects = await kubectl.list<any>("statefulsets,pvc,services,secrets,poddisruptionbudgets");
        return Object.fromEntries(
            objects.map(({ kind, metadata, data }) => [`${kind} ${metadata.name}`, [metadata.uid, data]]),
        );
    };
    /** Right after a release, an engine's agent is the same as the released one, and then nothing may restart. */
    const hasAnotherAgent = (engine: string) =>
        !memberAgentIn(earlier, engine).equals(memberAgentIn(repository, engine));

    it(`starts from clusters that ${commit.slice(0, 7)} deployed`, async () => {
        await buildCommit(commit, earlier);
        await project.up();
        assert.equal(await both.etcd.client(["put", "a", "1"]), "OK");
    });

    it("refuses a change that comes with the upgrade, however often it is tried", async () => {
        const own = { etcd: { name: "other" }, mysql: { headlessServiceName: "other" } };
        withBoth(project.use(repository), { namespace }, own);
        const before = await lasting();
        for (const attempt of ["first", "second"]) {
            const output = await project.failingUp();
            for (const path of ["name", "headlessServiceName"])
                assert.match(output, new RegExp(` ${path} is "other", but it was`), `${attempt}: ${output}`);
        }
        assert.deepEqual(await lasting(), before);
        withBoth(project, { namespace });
    });

    it("shows in a preview each restart that another agent brings", async () => {
        const preview = await project.use(repository).run("preview");
        const [, diagnostics = ""] = preview.split("Diagnostics:");
        const warnings = diagnostics.match(
            /restart one at a time, because .*this release of Quorate has another agent/g,
        );
        assert.equal(warnings?.length ?? 0, ["etcd", "mysql"].filter(hasAnotherAgent).length, preview);
    });

    it("replaces no StatefulSet, volume, Service or Secret, and loses no write", async () => {
        const [before, pods] = [await lasting(), await both.incarnations()];
        const [onEtcd] = await both.underLoad(() => project.up());
        assertNoneFailed(onEtcd);
        const after = await lasting();
        // A user's Secret gains these two keys, and keeps the others.
        const [, binding] = after["Secret shop-mysql-user-app"];
        for (const key of ["mysql2-url", "jdbc-url"]) {
            assert.ok(binding[key], key);
            before["Secret shop-mysql-user-app"][1][key] ??= binding[key];
        }
        assert.deepEqual(after, before);
        for (const [engine, cluster] of Object.entries({ etcd: both.etcd, mysql: both.mysql }))
            for (const [member, incarnation] of Object.entries(await cluster.incarnations()))
                assert.equal(incarnation !== pods[member], hasAnotherAgent(engine), `whether ${member} restarted`);
        assert.equal(await both.etcd.client(["get", "a", "--print-value-only"]), "1");
        await project.expectNoDiff();
    });

    it("leaves no ConfigMap of the earlier agent", () => assertOnlyCurrentAgents(kubectl));
}
