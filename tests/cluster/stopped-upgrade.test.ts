import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { statusesOf } from "../../agent/core/kubernetes/pods";
import { findPod, killContainer, powerOff } from "../../sandbox/faults";
import { repository } from "../../sandbox/paths";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { during } from "./support/faults";
import { underLoad } from "./support/load";
import { scenario } from "./support/scenario";
import { assertOnlyCurrentAgents, buildCommit, memberAgentIn } from "./support/upgrade";

/** The last release whose pods all mount one ConfigMap, `<cluster>-agent`. Its agent differs from every later one. */
const release = "e90198848adf4a1d0ab613b069dafaa453149f07";

scenario("stopped-upgrade", "an upgrade of the package that stops midway", (s) => {
    const { kubectl, namespace } = s;
    const earlier = s.project(null).directory;
    const project = s.project(earlier);
    const etcd = new Etcd(kubectl, "db");
    const using = (build: string, args: object = {}) =>
        project.use(build).component("EtcdCluster", "db", { namespace, ...args });

    async function assertAgentOf(build: string, ...members: string[]) {
        const expected = createHash("sha256").update(memberAgentIn(build, "etcd")).digest("hex");
        const script = "cat /opt/quorate/loader.js /opt/quorate/agent.js.br | sha256sum";
        for (const member of members) {
            const output = await kubectl.run(["exec", member, "-c", "agent", "--", "bash", "-c", script]);
            assert.equal(output.split(" ")[0], expected, `the agent of ${member}`);
        }
    }

    /** Runs `strike`, and waits until the sidecar has started again in the same pod. */
    async function restartSidecar(member: string, strike: () => unknown) {
        const sidecar = async () => {
            const { metadata, status } = await kubectl.pod(member);
            return { uid: metadata.uid, ...statusesOf({ status }).find(({ name }) => name === "agent") };
        };
        const before = await sidecar();
        await strike();
        await waitFor(`the sidecar of ${member} to restart`, 120, async () => {
            const { ready, containerID } = await sidecar();
            return ready && containerID !== before.containerID;
        });
        await etcd.whole();
        assert.equal((await sidecar()).uid, before.uid);
    }

    it("starts from a released cluster, and fails while a budget forbids every eviction", async () => {
        await buildCommit(release, earlier);
        await using(earlier).up();
        await kubectl.apply({
            apiVersion: "policy/v1",
            kind: "PodDisruptionBudget",
            metadata: { name: "no-evictions" },
            spec: { maxUnavailable: 0, selector: { matchLabels: { "quorate/cluster": "db" } } },
        });
        const before = await etcd.incarnations();
        await using(repository, { timeoutSeconds: 10 }).failingUp();
        assert.deepEqual(await etcd.incarnations(), before);
        await kubectl.run(["delete", "poddisruptionbudget", "no-evictions"]);
    });

    it("runs the released agent in a released pod whose sidecar restarts", async () => {
        const pod = await findPod(namespace, "db-0");
        await restartSidecar("db-0", () => killContainer(pod, "agent"));
        await assertAgentOf(earlier, "db-0");
    });

    it("runs the released agent in a released pod whose node reboots", async () => {
        const { node } = await findPod(namespace, "db-1");
        await restartSidecar("db-1", () =>
            during(
                () => powerOff(node),
                async () => {},
            ),
        );
        await assertAgentOf(earlier, "db-1");
    });

    it("makes a deleted pod again, with the new agent", async () => {
        await underLoad(etcd, async () => {
            await etcd.delete("db-2");
            await etcd.whole();
        });
        await assertAgentOf(repository, "db-2");
        await assertAgentOf(earlier, "db-0", "db-1");
    });

    it("goes back to the release, and leaves no ConfigMap of the new agent", async () => {
        await underLoad(etcd, () => using(earlier).up());
        await assertAgentOf(earlier, ...(await etcd.names()));
        await assertOnlyCurrentAgents(kubectl);
    });

    it("finishes at the next attempt, and leaves no ConfigMap of the released agent", async () => {
        await underLoad(etcd, () => using(repository).up());
        await assertAgentOf(repository, ...(await etcd.names()));
        await assertOnlyCurrentAgents(kubectl);
    });
});
