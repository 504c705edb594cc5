import assert from "node:assert/strict";
import type { Project } from "../../sandbox/project";
import { waitFor } from "../../sandbox/support/wait";
import { createRequest, hosts, kubernetesClusterGolden } from "../golden/kubernetes-cluster";
import { EcsController } from "./support/ecs-controller";
import { type Scenario, scenario } from "./support/scenario";

/** Whatever a failed step leaves would block the namespace's deletion. */
function removeLeftoversAtEnd(own: Scenario) {
    const { kubectl, namespace } = own;
    own.atEnd(async () => {
        const policy = `demo.${namespace}.kubernetesclusters.quorate`;
        await kubectl.run([
            "delete",
            "validatingadmissionpolicybinding,validatingadmissionpolicy",
            policy,
            "--ignore-not-found",
        ]);
        for (const { metadata } of await kubectl.list<any>("kubernetesclusters")) {
            await kubectl.run([
                "patch",
                "kubernetesclusters",
                metadata.name,
                "--type=merge",
                "-p",
                '{"metadata":{"finalizers":[]}}',
            ]);
        }
    });
}

function withController(own: Scenario) {
    const controller = new EcsController(own.kubectl, "demo");
    before(() => {
        removeLeftoversAtEnd(own);
        own.atEnd(() => controller.stop());
    });
    const live = () => own.kubectl.get<any>("kubernetesclusters", "demo");
    const reaches = (phase: string) => waitFor(phase, 60, async () => (await live()).status?.phase === phase);
    return { controller, live, reaches };
}

async function failure(project: Project, ...command: string[]) {
    const { ok, output } = await project.attempt(...command);
    assert.ok(!ok, `pulumi ${command[0]} should have failed:\n${output}`);
    return output;
}

const destroy = ["destroy", "--yes", "--skip-preview"];
const secrets = /PLACEHOLDER-NOT-A-KEY|the-admin-kubeconfig|dGhlLWFkbWluLWt1YmVjb25maWc/;

// It comes first because it applies the definition.
scenario("ecs-stack", "The kubernetes-cluster stack, with no controller", (own) => {
    it("previews, deploys and is destroyed", async () => {
        removeLeftoversAtEnd(own);
        const project = own.project().example("kubernetes-cluster", own.namespace);
        await project.run("up", "--yes");
        assert.equal((await project.outputs<any>()).kubernetesCluster.phase, "");
        await project.destroy();
        assert.deepEqual(await own.kubectl.list("kubernetesclusters,deployments"), []);
    });
});

scenario("ecs", "KubernetesCluster, against a double of its controller", (own) => {
    const { controller, live, reaches } = withController(own);
    let project: Project;
    let args: object = { ...createRequest, namespace: own.namespace, createCrd: true, timeoutSeconds: 40 };
    const propose = (changes: object) => project.component("KubernetesCluster", "demo", { ...args, ...changes });
    const change = (changes: object) => propose((args = { ...args, ...changes }));

    it("reports the reason for a failed creation", async () => {
        project = own.project();
        controller.precheckFailure = "192.0.2.21 : ssh: handshake failed";
        controller.start();
        assert.match(
            await change({ kubeVersion: "v1.15.0" }).failingUp(),
            /Failed after creating: \[precheck\] failed with: 192.0.2.21 : ssh/,
        );
    });

    it("creates the cluster once it is corrected, and refuses a delete meanwhile", async () => {
        controller.precheckFailure = undefined;
        controller.outcome = "hang";
        const update = await change({ kubeVersion: "v1.15.3" }).startUp();
        await reaches("Creating");
        await assert.rejects(
            own.kubectl.run(["delete", "ecs", "demo", "--wait=false"]),
            /cannot be deleted while it is Creating/,
        );
        controller.outcome = "succeed";
        const { ok, output } = await update.result;
        assert.ok(ok, output);
        assert.deepEqual(await project.outputs(), { phase: "Running", kubeconfig: controller.kubeconfig });
        assert.deepEqual((await live()).spec, kubernetesClusterGolden().spec);
        assert.deepEqual(controller.jobs.splice(0), ["creating 192.0.2.21 192.0.2.22"]);
    });

    it("shows no diff, and keeps the key and the kubeconfig out of plain state", async () => {
        await project.run("up", "--yes", "--skip-preview", "--refresh", "--expect-no-changes");
        assert.doesNotMatch(await project.run("stack", "export"), secrets);
    });

    it("refuses in a preview what the controller would ignore, and a new name", async () => {
        assert.match(
            await failure(propose({ podCIDR: "10.245.0.0/16" }), "preview"),
            /podCIDR is "10.245.0.0\/16"\. .* back to "10.244.0.0\/16"/,
        );
        assert.match(
            await failure(propose({ name: "other" }), "preview"),
            /name is "other"\. A replacement would tear down/,
        );
    });

    it("refuses each such edit, whoever makes it", async () => {
        const edits: [object, RegExp][] = [
            [{ spec: { cluster: { nodeList: hosts(21, 23) } } }, /adds 192.0.2.23 and removes 192.0.2.22/],
            [{ spec: { cluster: { masterList: hosts(11, 12) } } }, /masterList is "192.0.2.11, 192.0.2.12"/],
            [{ spec: { cluster: { etcdList: null } } }, /etcdList is ""/],
            [{ spec: { cluster: { timeout_mins: "20" } } }, /timeoutMins is "20"/],
            [{ spec: { cluster: { nodeList: [{ ip: "192.0.2.21", "role:omitempty": "worker" }] } } }, /another role/],
            [{ metadata: { annotations: { "app.kubernetes.io/operation": "creating" } } }, /create it again/],
        ];
        for (const [patch, message] of edits) {
            await assert.rejects(
                own.kubectl.run(["patch", "ecs", "demo", "--type=merge", "-p", JSON.stringify(patch)]),
                message,
            );
        }
    });

    it("reports a failed scaling, and repeats it when asked", async () => {
        controller.outcome = "fail";
        const output = await change({ nodeList: hosts(21, 22, 23) }).failingUp("--diff");
        assert.match(output, /scale-up-failed: .* its Job scale-up-job-0/);
        assert.doesNotMatch(output, secrets);
        controller.outcome = "hang";
        const update = await change({ triggers: { retry: "1" } }).startUp();
        await reaches("Scaling");
        const patch = JSON.stringify({ spec: { cluster: { nodeList: hosts(21) } } });
        await assert.rejects(
            own.kubectl.run(["patch", "ecs", "demo", "--type=merge", "-p", patch]),
            /cannot be changed while the cluster is Scaling/,
        );
        controller.outcome = "succeed";
        assert.ok((await update.result).ok, update.output());
        assert.deepEqual(controller.jobs.splice(0), ["scaling-up 192.0.2.23", "scaling-up 192.0.2.23"]);
    });

    it("scales down, with the kubeconfig known throughout", async () => {
        const output = await change({ nodeList: hosts(22, 23), timeoutSeconds: 15 }).run("up", "--yes", "--diff");
        assert.doesNotMatch(output, /kubeconfig.*(=>|unknown)/);
        assert.deepEqual(controller.jobs.splice(0), ["scaling-down 192.0.2.21"]);
        assert.doesNotMatch(await project.run("stack", "export"), secrets);
    });

    it("tears the hosts down on a plain destroy, and again on the next if that failed", async () => {
        controller.outcome = "fail";
        assert.match(await failure(project, ...destroy), /TeardownFailed: terminate-failed/);
        assert.equal(controller.jobs.length, 1);
        controller.outcome = "succeed";
        await project.destroy();
        assert.deepEqual(controller.jobs, Array(2).fill("terminating 192.0.2.22 192.0.2.23"));
        assert.deepEqual(await own.kubectl.list("kubernetesclusters,deployments,secrets"), []);
    });
});

scenario("ecs-adopt", "A KubernetesCluster that upstream's server made", (own) => {
    const { controller, reaches } = withController(own);

    it("is adopted without being created again, and then scales", async () => {
        await controller.write("create", kubernetesClusterGolden(own.namespace));
        controller.start();
        await reaches("Running");
        const project = own.project();
        const adopt = (nodeList: object[]) =>
            project.write(
                ({ quorate }, args: any) => {
                    const transforms = [
                        ({ type, props, opts }) =>
                            type === "kubernetes:ecs.yun.com/v1:KubernetesCluster"
                                ? { props, opts: { ...opts, import: `${args.namespace}/demo` } }
                                : undefined,
                    ];
                    return { phase: new quorate.KubernetesCluster("demo", args, { transforms }).phase };
                },
                { ...createRequest, namespace: own.namespace, nodeList, timeoutSeconds: 40 },
            );
        assert.doesNotMatch(await adopt(hosts(21, 22)).run("up", "--yes", "--diff"), secrets);
        assert.doesNotMatch(await project.run("stack", "export"), secrets);
        await adopt(hosts(21, 22, 23)).up();
        assert.deepEqual(controller.jobs, ["creating 192.0.2.21 192.0.2.22", "scaling-up 192.0.2.23"]);
    });
});
