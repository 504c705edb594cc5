import assert from "node:assert/strict";
import { backupVariable } from "../../agent/contract/backup";
import { bundleFile, sdkBundle, sdkVariable } from "../../agent/contract/commands";
import { MysqlCluster, VaultEtcd } from "../../components";
import { agentCode } from "../../components/pods/agent-code";
import { kubernetesObjectsIn } from "./support/clusters";
import { templateOf } from "./support/pod-rules";
import { type Run, runProgram } from "./support/program";

const stores = {
    s3: { bucket: "backups" },
    gcs: { bucket: "backups" },
    azure: { account: "acme", container: "backups" },
};

const deploy = (args: object): Promise<Run> => runProgram(() => new MysqlCluster("main", { namespace: "db", ...args }));

/** What `read` finds in each pod, by its owner's name without the cluster's. */
function byPod(run: Run, read: (pod: any) => unknown): object {
    const owners = kubernetesObjectsIn(run).filter(({ inputs }) => templateOf(inputs));
    const found = owners.map(({ inputs }) => [
        inputs.metadata.name.replace("main-mysql-", ""),
        read(templateOf(inputs)),
    ]);
    return Object.fromEntries(found.filter(([, value]) => value !== undefined));
}

const variableOf = ({ spec }: any, wanted: string) =>
    spec.containers[0].env?.find(({ name }) => name === wanted)?.value;
const cloudOf = ({ inputs }: any) =>
    Object.keys(stores).find((cloud) => agentCode(sdkBundle(cloud)).bundle === inputs.binaryData?.[bundleFile]);
const sdksIn = (run: Run) => run.all("ConfigMap").flatMap((configMap) => cloudOf(configMap) ?? []);

describe("a cloud's SDK", () => {
    it("has a ConfigMap only where a store needs it, and one for both backup and restore", async () => {
        assert.deepEqual(sdksIn(await deploy({ backup: { volumeClaimName: "backups", gcs: undefined } })), []);
        const gcs = { gcs: stores.gcs };
        assert.deepEqual(sdksIn(await runProgram(() => new VaultEtcd("main", { backup: gcs, restore: gcs }))), ["gcs"]);
    });

    it("is mounted, where the agent looks for it, by just the pods that use its store", async () => {
        const run = await deploy({ backup: { azure: stores.azure }, restore: { s3: stores.s3 } });
        const mounted = byPod(run, (pod) => {
            const mount = pod.spec.containers[0].volumeMounts.find(
                ({ mountPath }) => mountPath === variableOf(pod, sdkVariable),
            );
            return (
                mount &&
                cloudOf(run.one("ConfigMap", pod.spec.volumes.find(({ name }) => name === mount.name).configMap.name))
            );
        });
        assert.deepEqual(mounted, { update: "s3", check: "azure", backup: "azure", binlogs: "azure" });
        for (const configMap of run.all("ConfigMap").filter(cloudOf)) {
            assert.ok(configMap.inputs.immutable && configMap.inputs.binaryData[bundleFile].length < 2 ** 19);
            for (const job of run.all("Job")) assert.ok(job.dependencies.includes(configMap.urn), job.name);
        }
    });
});

describe("a cloud's store", () => {
    const withSecret = { credentialsSecretName: "keys" };

    it("reaches the agent with all of its arguments, and its Secrets may be read", async () => {
        const common = { ...withSecret, caSecretName: "ca", prefix: "team/", endpoint: "https://store.example.com" };
        const own = { ...stores, s3: { ...stores.s3, region: "r", forcePathStyle: false } };
        for (const [cloud, location] of Object.entries(own)) {
            const backup = { [cloud]: { ...location, ...common } };
            const run = await deploy({ backup });
            assert.deepEqual(
                JSON.parse(variableOf(templateOf(run.one("CronJob").inputs), backupVariable)).store,
                backup,
            );
            const names = run.one("Role", "main-mysql-backup").inputs.rules.flatMap((rule) => rule.resourceNames);
            assert.ok(names.includes("keys") && names.includes("ca"), cloud);
        }
    });

    it("in Azure has Workload Identity's label on the pods that have no Secret", async () => {
        const labelled = async (args: object) =>
            byPod(await deploy(args), (pod) => pod.metadata.labels["azure.workload.identity/use"]);
        const [own, secret] = [{ azure: stores.azure }, { azure: { ...stores.azure, ...withSecret } }];
        assert.deepEqual(await labelled({ backup: own, restore: secret }), {
            check: "true",
            backup: "true",
            binlogs: "true",
        });
        assert.deepEqual(await labelled({ backup: secret, restore: own }), { update: "true" });
    });

    it("has the network policy let through its identity service, and GKE's metadata server only if needed", async () => {
        const opened = async (backup: object) => {
            const run = await deploy({ backup, networkPolicy: {} });
            const [members, agents] = ["members", "agents"].map(
                (pods) => run.one("NetworkPolicy", `main-mysql-${pods}`).inputs.spec.egress,
            );
            return agents
                .slice(members.length)
                .map(({ to, ports }) => `${to?.[0].ipBlock.cidr ?? "*"}:${ports[0].port}`);
        };
        const endpoint = "https://store.example.com:8443";
        assert.deepEqual(await opened({ gcs: stores.gcs }), [
            "*:443",
            "169.254.169.254/32:80",
            "169.254.169.254/32:8080",
            "169.254.169.252/32:987",
            "169.254.169.252/32:988",
        ]);
        assert.deepEqual(await opened({ gcs: { ...stores.gcs, ...withSecret, endpoint } }), ["*:8443", "*:443"]);
        assert.deepEqual(await opened({ azure: { ...stores.azure, endpoint } }), ["*:8443", "*:443"]);
    });
});
