import assert from "node:assert/strict";
import { EtcdCluster, VaultEtcd } from "../../components";
import { vaultEtcdGolden } from "../golden/vault-etcd";
import { namesOf } from "./support/clusters";
import { assertGolden } from "./support/golden";
import { refuses } from "./support/mistakes";
import { assertRestricted, everyPodIn } from "./support/pod-rules";
import { type Registered, type Run, runProgram } from "./support/program";

const operated = { backend: "operator", namespace: "db" } as const;
const resourceIn = (run: Run): Registered => run.resources.find(({ type }) => type.includes("coreos.com"))!;

describe("the operator backend", () => {
    const golden = vaultEtcdGolden("vault", "db");
    let run: Run;
    before(async () => (run = await runProgram(() => new VaultEtcd("vault", operated))));

    it("renders upstream's resource and Secrets, and nothing that the operator makes", () => {
        assertGolden(resourceIn(run), golden.operatorResource);
        for (const { name } of golden.secrets) assert.ok(namesOf(run.all("Secret")).includes(name), name);
        assert.deepEqual(["StatefulSet", "Service", "PodDisruptionBudget"].flatMap(run.all), []);
    });

    it("has its certificates before the operator sees the resource, and waits for the members after", () => {
        assert.ok(resourceIn(run).dependencies.includes(run.one("JobPatch", "vault-etcd-certify").urn));
        assert.ok(run.one("Job", "vault-etcd-update").dependencies.includes(resourceIn(run).urn));
    });

    it("has restricted pods, with RBAC rules that name their objects", () => {
        assert.equal(everyPodIn(run).length, 3);
        everyPodIn(run).forEach(assertRestricted);
        assert.ok(run.one("Role").inputs.rules.every(({ resourceNames }: any) => resourceNames.length > 0));
    });

    it("passes on what an operator can honour, and waits again when that changes", async () => {
        const other = await runProgram(
            () =>
                new VaultEtcd("vault", {
                    ...operated,
                    replicas: 5,
                    image: "registry.example.com:5000/etcd:v3.5.6",
                    storage: { size: "2G", className: "fast" },
                    extraFlags: { "snapshot-count": 9 },
                    tls: { enabled: false },
                }),
        );
        assert.deepEqual(resourceIn(other).inputs.spec, {
            size: 5,
            repository: "registry.example.com:5000/etcd",
            version: "3.5.6",
            TLS: { static: { member: { peerSecret: "vault-etcd-peer-tls" } } },
            pod: {
                etcdEnv: [...golden.operatorResource.spec.pod.etcdEnv, { name: "ETCD_SNAPSHOT_COUNT", value: "9" }],
                persistentVolumeClaimSpec: {
                    accessModes: ["ReadWriteOnce"],
                    storageClassName: "fast",
                    resources: { requests: { storage: "2Gi" } },
                },
            },
        });
        const waiter = (each: Run): object => each.one("Job", "vault-etcd-update").inputs.spec.template;
        assert.notDeepEqual(waiter(other), waiter(run));
    });

    describe("refuses what an operator cannot honour", () => {
        const native = /use backend "native"/;
        const scheduling = { requireSeparateNodes: true, affinity: {} };
        refuses(EtcdCluster, [
            [{ backend: "operater" }, 'backend is "operater"', /mean operator\?/],
            [{ ...operated, auth: { users: { app: {} } } }, "auth is {", native],
            [{ ...operated, backup: { volumeClaimName: "a" } }, "backup is {", native],
            [{ ...operated, restore: { volumeClaimName: "a" } }, "restore is {", native],
            [{ ...operated, triggers: { retry: "1", restart: "1" } }, 'triggers.restart is "1"', native],
            [{ ...operated, storage: { retain: true } }, "storage.retain is true", /deletes its members' claims/],
            [{ ...operated, scheduling: { priorityClassName: "a" } }, 'scheduling.priorityClassName is "a"', native],
            [{ ...operated, scheduling }, "scheduling.requireSeparateNodes is true", /Keep one/],
            [{ ...operated, labels: { etcd_team: "a" } }, 'labels.etcd_team is "a"', /Use another/],
            [{ ...operated, image: "etcd:latest" }, 'image is "etcd:latest"', /ends in its version/],
            [{ ...operated, image: "etcd:v3.5.6", version: "3.6" }, 'version is "3.6"', /Make them agree/],
            [{ ...operated, version: "2.3.8" }, 'version is "2.3.8"', /a full release/],
        ]);
    });
});
