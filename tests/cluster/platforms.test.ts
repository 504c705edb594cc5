import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { WORKERS } from "../../sandbox/node/addresses";
import { Admission } from "./support/admission";
import { addClaim } from "./support/claims";
import { Mysql, shop } from "./support/mysql";
import { scenario } from "./support/scenario";

const required = "requiredDuringSchedulingIgnoredDuringExecution";
const hostname = "kubernetes.io/hostname";

scenario("platforms", "clusters on imitations of a mesh and of Autopilot", (s) => {
    const backup = { volumeClaimName: "backups" };
    let admission: Admission;
    const withClaim = async (suffix: string) => {
        const kubectl = await s.addNamespace(`${s.namespace}-${suffix}`);
        await addClaim(kubectl, "backups");
        return kubectl;
    };
    const proxiesIn = async (kubectl: Kubectl) =>
        (await kubectl.list<any>("pods")).map(({ spec }) =>
            ["initContainers", "containers"].filter((list) => spec[list]?.some(({ name }) => name === "istio-proxy")),
        );
    before(async () => (admission = await Admission.start(s)));

    it("gets no proxy by default, and one that lets its Jobs end when it asks for it", async () => {
        const [kubectl, project] = [await withClaim("mesh"), s.project()];
        const args = { namespace: kubectl.namespace, replicas: 1, backup };
        await admission.injectProxies(kubectl);
        await project.component("EtcdCluster", "db", args).up();
        await new Backups(kubectl, "db").unasked();
        assert.deepEqual((await proxiesIn(kubectl)).flat(), []);
        // No update replaces that backup's finished pod.
        await kubectl.run(["delete", "job", "db-backup-0", "--cascade=foreground"]);

        const annotations = { "sidecar.istio.io/inject": "true" };
        await project.component("EtcdCluster", "db", { ...args, annotations }).up();
        assert.ok(await new Backups(kubectl, "db").take());
        assert.deepEqual([...new Set((await proxiesIn(kubectl)).map(String))], ["initContainers"]);
        await project.destroy();
    });

    it("keeps its Jobs on the members' node, although the members repel pods with their labels", async () => {
        const [kubectl, project] = [await withClaim("nodes"), s.project()];
        const labels = { team: "data" };
        const node = { matchExpressions: [{ key: hostname, operator: "In", values: [WORKERS[0]] }] };
        const affinity = {
            nodeAffinity: { [required]: { nodeSelectorTerms: [node] } },
            podAntiAffinity: { [required]: [{ labelSelector: { matchLabels: labels }, topologyKey: hostname }] },
        };
        const args = { namespace: kubectl.namespace, replicas: 1, backup, labels, scheduling: { affinity } };
        await project.component("EtcdCluster", "db", args).up();
        await project.component("EtcdCluster", "db", { ...args, triggers: { retry: "1" } }).up();
        assert.ok(await new Backups(kubectl, "db").take());
        const nodes = (await kubectl.list<any>("pods")).map(({ spec }) => spec.nodeName);
        assert.deepEqual([...new Set(nodes)], [WORKERS[0]]);
        await project.destroy();
    });

    it("meets no conflict or restart where its requests are raised, and has no diff once it asks for enough", async () => {
        const [kubectl, project] = [await withClaim("autopilot"), s.project()];
        const mysql = new Mysql(kubectl, "shop");
        const deploy = (more: object) =>
            project.component("MysqlCluster", "shop", { namespace: kubectl.namespace, replicas: 1, backup, ...more });
        await admission.rewriteWorkloads(kubectl);
        await deploy({}).up();
        assert.match(await project.run("preview", "--diff"), /StatefulSet: \(update\).*cpu: "\d+m" => "200m"/s);
        const before = await mysql.incarnations();
        await deploy(shop).up();
        await project.up("--refresh");
        assert.deepEqual(await mysql.incarnations(), before);

        const requests = { cpu: "500m", memory: "1Gi" };
        const enough = (scratch: object) =>
            deploy({
                ...shop,
                resources: { requests: { cpu: "500m", memory: "2Gi" }, limits: { memory: "2Gi" } },
                agentResources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "256Mi" } },
                backup: { ...backup, resources: { requests }, ...scratch },
                scheduling: { tolerations: [{ key: "example.com/a", operator: "Exists" }] },
            });
        await enough({}).up();
        assert.match(await project.run("preview", "--diff"), /CronJob: \(update\).*ephemeral-storage: "8Gi" => /s);
        for (const scratch of [
            { resources: { requests: { ...requests, "ephemeral-storage": "5Gi" } } },
            { scratchClassName: "network" },
        ]) {
            await enough(scratch).up();
            await project.expectNoDiff();
            assert.ok(await new Backups(kubectl, "shop-mysql").take());
        }
    });
});
