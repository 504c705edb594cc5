// What quotas, assigned user IDs, meshes and autoscalers ask of every pod.
import assert from "node:assert/strict";
import { quantityOf } from "../../agent/contract/quantity";
import { EtcdCluster, EtcdLockserver, KubernetesCluster, MysqlCluster, VaultEtcd } from "../../components";
import { containersOf, memberPodIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { everyPodIn, templateOf } from "./support/pod-rules";
import { backup, render } from "./support/production";
import type { Run } from "./support/program";

const restore = { volumeClaimName: "old" };
const withStores = { backup, restore };
const everyKind: [title: string, Component: unknown, args: any][] = [
    ["MysqlCluster", MysqlCluster, { ...withStores, discovery: { enabled: true } }],
    ["EtcdCluster", EtcdCluster, { backup: { volumeClaimName: "new" } }],
    ["VaultEtcd", VaultEtcd, withStores],
    ["EtcdLockserver", EtcdLockserver, {}],
    ["the operator backend", EtcdCluster, { backend: "operator" }],
];

const hosts = {
    masterList: [{ ip: "192.0.2.1" }],
    nodeList: [{ ip: "192.0.2.2" }],
    privateSSHKey: "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----\n",
};

const limitedTo = (cpu: string) => ({ limits: { cpu, memory: "1Gi" } });
const backupPodIn = (run: Run) => templateOf(run.one("CronJob").inputs);
const jobPodIn = (run: Run, name: string) => templateOf(run.one("Job", name).inputs);
const isMember = ({ metadata }) => "quorate/cluster" in metadata.labels;

for (const [title, Component, args] of [...everyKind, ["KubernetesCluster", KubernetesCluster, hosts]]) {
    describe(`every pod of ${title}`, () => {
        it("limits the memory of each container of the agent, so that a LimitRange's default cannot undercut its request", async () => {
            for (const pod of everyPodIn(await render(Component, args))) {
                for (const { name, resources } of containersOf(pod).filter(({ name }) => name !== "etcd"))
                    assert.ok(quantityOf(resources.limits?.memory) >= quantityOf(resources.requests.memory), name);
            }
        });

        it("has no ID with platformUserIds, and still may not run as root", async () => {
            for (const pod of everyPodIn(await render(Component, { ...args, platformUserIds: true }))) {
                assert.doesNotMatch(JSON.stringify(pod), /"(runAsUser|runAsGroup|fsGroup)"/);
                assert.equal(pod.spec.securityContext.runAsNonRoot, true);
            }
        });

        it("stays out of Istio and Linkerd", async () => {
            for (const { annotations } of everyPodIn(await render(Component, args)).map((pod) => pod.metadata)) {
                const asked = [annotations["sidecar.istio.io/inject"], annotations["linkerd.io/inject"]];
                assert.deepEqual(asked, ["false", "disabled"]);
            }
        });
    });
}

describe("the resources of the containers", () => {
    it("each follow their own argument", async () => {
        const run = await render(MysqlCluster, {
            resources: limitedTo("1"),
            agentResources: limitedTo("2"),
            backup: { ...backup, resources: limitedTo("3") },
            restore: { ...restore, resources: limitedTo("4") },
            discovery: { enabled: true, resources: limitedTo("5") },
        });
        const found = everyPodIn(run)
            .flatMap(containersOf)
            .map(({ name, resources }) => `${resources.limits?.cpu} ${name}`);
        assert.deepEqual([...new Set(found)].sort(), [
            "1 mysql",
            ...["2 agent", "2 prepare", "2 ship-logs", "2 toolbox", "2 update"],
            ...["3 back-up", "3 check-store", "4 update", "5 etcd"],
        ]);
    });

    it("follow agentResources in the operator backend's Jobs", async () => {
        const run = await render(EtcdCluster, { backend: "operator", agentResources: limitedTo("2") });
        const found = everyPodIn(run).flatMap((pod) => containersOf(pod).map(({ resources }) => resources));
        assert.deepEqual(found, Array(3).fill(limitedTo("2")));
    });

    it("follow agentResources in a KubernetesCluster's watcher and Job", async () => {
        const run = await render(KubernetesCluster, { ...hosts, agentResources: limitedTo("2") });
        const found = everyPodIn(run).flatMap((pod) => containersOf(pod).map(({ resources }) => resources));
        assert.deepEqual(found, Array(2).fill(limitedTo("2")));
    });

    for (const [resources, memory] of [
        [undefined, "2Gi"],
        [{ limits: { memory: "1Gi" } }, "1Gi"],
        [{ requests: { memory: "1Gi" } }, "2Gi"],
        [{ requests: { memory: "16Gi" } }, "16Gi"],
    ] as const) {
        it(`limit a backup, and the check that stands for it, to ${memory} where the server has ${JSON.stringify(resources)}`, async () => {
            const run = await render(MysqlCluster, { backup, resources });
            for (const { spec } of [backupPodIn(run), jobPodIn(run, "main-mysql-check")])
                assert.deepEqual(spec.containers[0].resources.limits, { memory, "ephemeral-storage": "42Gi" });
        });
    }

    const tooMuch = { requests: { cpu: "2" }, limits: { cpu: "1" } };
    refuses(MysqlCluster, [
        [{ agentResources: tooMuch }, 'agentResources.requests.cpu is "2"', /above its limit of 1/],
        [{ agentResources: { limits: { memory: "32Mi" } } }, 'agentResources.limits.memory is "32Mi"', /least 64Mi/],
        [{ backup: { ...backup, resources: tooMuch } }, 'backup.resources.requests.cpu is "2"', /above its limit/],
        [
            { backup: { ...backup, resources: { limits: { memory: "256Mi" } } } },
            'backup.resources.limits.memory is "256Mi"',
            /least 512Mi/,
        ],
        [
            { restore: { ...restore, resources: { limits: { cpu: "a lot" } } } },
            'restore.resources.limits.cpu is "a lot"',
            /quantity/,
        ],
        [{ discovery: { endpoints: ["http://etcd:2379"], resources: {} } }, "discovery.resources is {}", /own etcd/],
        [{ platformUserIds: 1000 }, "platformUserIds is 1000", /true or false/],
    ]);
});

describe("the user's name in the server's image", () => {
    const mounting = async (Component, platformUserIds: boolean) =>
        everyPodIn(await render(Component, { ...withStores, platformUserIds }))
            .flatMap(containersOf)
            .filter(({ volumeMounts }) => volumeMounts.some(({ mountPath }) => mountPath === "/etc/passwd"))
            .map(({ name }) => name)
            .sort();

    it("is supplied wherever mysqld runs with platformUserIds, and nowhere else", async () => {
        assert.deepEqual(await mounting(MysqlCluster, true), ["back-up", "mysql", "update"]);
        assert.deepEqual([await mounting(MysqlCluster, false), await mounting(EtcdCluster, true)], [[], []]);
    });
});

describe("the annotations for meshes and autoscalers", () => {
    const [safe, volumes] = ["", "-local-volumes"].map((end) => `cluster-autoscaler.kubernetes.io/safe-to-evict${end}`);

    it("let the autoscaler drain every pod but a backup's and a restore's", async () => {
        const run = await render(MysqlCluster, withStores);
        const holds = ({ metadata: { annotations }, spec }) =>
            annotations[safe] === "false" ||
            spec.volumes.some(
                ({ name, emptyDir }) =>
                    emptyDir && !emptyDir.medium && !annotations[volumes]?.split(",").includes(name),
            );
        const holding = everyPodIn(run).filter(holds);
        assert.deepEqual(holding.map(({ spec }) => spec.containers[0].name).sort(), ["back-up", "update"]);
        for (const { annotations } of holding.map(({ metadata }) => metadata))
            assert.deepEqual([annotations[safe], annotations["karpenter.sh/do-not-disrupt"]], ["false", "true"]);
    });

    it("give way to the user's own, and make a proxy that is asked for a native sidecar", async () => {
        const own = { [safe]: "true", [volumes]: "none", "linkerd.io/inject": "enabled" };
        const labels = { "sidecar.istio.io/inject": "true" };
        const run = await render(MysqlCluster, { backup, discovery: { enabled: true }, annotations: own, labels });
        for (const { annotations } of everyPodIn(run).map(({ metadata }) => metadata)) {
            assert.deepEqual(annotations, {
                ...annotations,
                ...own,
                "sidecar.istio.io/nativeSidecar": "true",
                "config.alpha.linkerd.io/proxy-enable-native-sidecar": "true",
            });
            assert.ok(!("sidecar.istio.io/inject" in annotations));
        }
    });
});

describe("scheduling.affinity", () => {
    const required = "requiredDuringSchedulingIgnoredDuringExecution";
    const arm = { matchExpressions: [{ key: "kubernetes.io/arch", operator: "In", values: ["arm64"] }] };
    const nodeAffinity = { [required]: { nodeSelectorTerms: [arm] } };
    const apartFrom = (labelSelector: object) => ({
        [required]: [{ labelSelector, topologyKey: "kubernetes.io/hostname" }],
    });

    for (const [title, Component, args] of everyKind) {
        it(`keeps every pod of ${title} to its nodes, and only the members apart`, async () => {
            const affinity = { nodeAffinity, podAntiAffinity: apartFrom({ matchLabels: { other: "app" } }) };
            for (const pod of everyPodIn(await render(Component, { ...args, scheduling: { affinity } }))) {
                assert.deepEqual(pod.spec.affinity?.nodeAffinity, nodeAffinity);
                assert.deepEqual(
                    pod.spec.affinity.podAntiAffinity,
                    isMember(pod) ? affinity.podAntiAffinity : undefined,
                );
            }
        });
    }

    it("still lets pods that share a claim prefer one node", async () => {
        const run = await render(EtcdCluster, { backup: restore, scheduling: { affinity: { nodeAffinity } } });
        assert.deepEqual(Object.keys(backupPodIn(run).spec.affinity).sort(), ["nodeAffinity", "podAffinity"]);
    });

    const team = (operator: string, ...values: string[]) => ({ matchExpressions: [{ key: "team", operator, values }] });
    for (const [selector, selectsJobs] of [
        [{ matchLabels: { team: "a" } }, true],
        [team("In", "a", "b"), true],
        [team("Exists"), true],
        [team("NotIn", "b"), true],
        [team("NotIn", "a"), false],
        [team("DoesNotExist"), false],
    ] as [any, boolean][]) {
        it(`does not keep the Jobs off the members' nodes by ${JSON.stringify(selector)}`, async () => {
            const scheduling = { affinity: { podAntiAffinity: apartFrom(selector) } };
            const { affinity } = memberPodIn(await render(EtcdCluster, { labels: { team: "a" }, scheduling })).spec;
            const noAgent = { key: "quorate/agent", operator: "DoesNotExist" };
            const narrowed = { ...selector, matchExpressions: [...(selector.matchExpressions ?? []), noAgent] };
            assert.deepEqual(affinity.podAntiAffinity, apartFrom(selectsJobs ? narrowed : selector));
        });
    }
});

describe("the members' right to list Events", () => {
    it("comes only with backups, whose refused pods they look for", async () => {
        const verbs = async (args: object) =>
            (await render(EtcdCluster, args))
                .one("Role", "main-member")
                .inputs.rules.find(({ resources }) => resources[0] === "events").verbs;
        assert.deepEqual([await verbs({}), await verbs({ backup })], [["create"], ["create", "list"]]);
    });
});
