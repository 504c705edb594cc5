// What all four data components promise alike.
import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../components";
import { IMAGES } from "../../sandbox/images/names";
import {
    containersOf,
    type DataComponent,
    dataComponents,
    specIn,
    kubernetesObjectsIn,
    memberPodIn,
    podTemplatesIn,
    selects,
} from "./support/clusters";
import { assertRestricted } from "./support/pod-rules";
import { later, type Run, runProgram, unknown } from "./support/program";

const withClients = (component: DataComponent): object =>
    component === MysqlCluster
        ? { users: { app: { secretNamespaces: ["web"] } } }
        : { secretNamespaces: ["web"], tls: { enabled: true }, auth: { users: { app: {} } } };

for (const Component of dataComponents) {
    describe(`${Component.name}, like every cluster,`, () => {
        const args = { namespace: "db", ...withClients(Component) };
        const deploy = (more: object = {}): Promise<Run> =>
            runProgram(() => new Component("main", { ...args, ...more }));
        let run: Run;
        before(async () => (run = await deploy()));

        it("has the type token of its class", () => {
            assert.equal(run.resources[0]!.type, `quorate:index:${Component.name}`);
        });

        it("has Pulumi wait for something that the StatefulSet lacked before a change of the spec alone", async () => {
            const annotationsIn = (run: Run) => run.one("StatefulSet").inputs.metadata.annotations;
            const [before, after] = [annotationsIn(run), annotationsIn(await deploy({ storage: { size: "99Gi" } }))];
            const [, key, value] =
                /^jsonpath=\{\.metadata\.annotations\['(.+)'\]\}=(.+)$/.exec(after["pulumi.com/waitFor"]) ?? [];
            assert.ok(key, `it waits for ${after["pulumi.com/waitFor"]}`);
            assert.deepEqual([before[key] === value, after[key] === value], [false, true]);
        });

        it("has pods that meet the restricted standard", () => {
            assert.equal(podTemplatesIn(run).length, 2);
            podTemplatesIn(run).forEach(assertRestricted);
        });

        it("gives the server's container no token for Kubernetes", () => {
            const { spec } = memberPodIn(run);
            assert.equal(spec.automountServiceAccountToken, false);
            assert.doesNotMatch(JSON.stringify(spec.containers[0].volumeMounts), /serviceaccount/);
        });

        it("holds only RBAC rules that name their objects, Events aside", () => {
            const rules = run.all("Role").flatMap(({ inputs }) => inputs.rules);
            const unnamed = rules
                .filter(({ resourceNames }) => !resourceNames?.length)
                .flatMap(({ resources }) => resources);
            assert.deepEqual(new Set(unnamed), new Set(["events"]));
            assert.doesNotMatch(JSON.stringify(rules), /\*/);
            assert.deepEqual([...run.all("ClusterRole"), ...run.all("ClusterRoleBinding")], []);
        });

        it("may touch nothing in a client's namespace but the copy of its Secret", () => {
            const copy = run.one("Secret", undefined, "web").inputs.metadata.name;
            assert.deepEqual(run.one("Role", undefined, "web").inputs.rules, [
                { apiGroups: [""], resources: ["secrets"], resourceNames: [copy], verbs: ["get", "patch"] },
            ]);
        });

        it("renders no data for what the agent writes, so that a renewal or failover is no diff", () => {
            const written = [...run.all("Secret"), ...run.all("ConfigMap")].filter(
                ({ name }) => !/-(passwords|agent-\w+-(member|job)-\w+)$/.test(name),
            );
            assert.ok(written.length > 4);
            assert.deepEqual(
                written.flatMap(({ inputs }) => inputs.data ?? inputs.stringData ?? []),
                [],
            );
        });

        it("renders the same objects each time, in whatever order keys are given", async () => {
            const rendered = async (labels: object): Promise<object> =>
                Object.fromEntries((await deploy({ labels })).resources.map(({ urn, inputs }) => [urn, inputs]));
            assert.deepEqual(await rendered({ a: "1", b: "2" }), await rendered({ b: "2", a: "1" }));
        });

        it("leaves scaling and restarts to the agent, and nothing can replace the StatefulSet", () => {
            const { inputs, options } = run.one("StatefulSet");
            const { replicas, updateStrategy, podManagementPolicy } = inputs.spec;
            assert.deepEqual(
                [replicas, updateStrategy, podManagementPolicy],
                [undefined, { type: "OnDelete" }, "Parallel"],
            );
            for (const field of ["volumeClaimTemplates", "selector", "serviceName", "podManagementPolicy"]) {
                assert.ok(options.ignoreChanges.includes(`spec.${field}`), field);
            }
        });

        it("has its Job deleted before the next is made, also under a transform", () =>
            assert.equal(run.one("Job").options.deleteBeforeReplace, true));

        it("keeps its volumes on destroy unless told otherwise, and always on scaling", async () => {
            const policyIn = (each: Run): object =>
                each.one("StatefulSet").inputs.spec.persistentVolumeClaimRetentionPolicy;
            assert.deepEqual(policyIn(run), { whenDeleted: "Retain", whenScaled: "Retain" });
            assert.deepEqual(policyIn(await deploy({ storage: { retain: false } })), {
                whenDeleted: "Delete",
                whenScaled: "Retain",
            });
        });

        it("lets its RBAC, Secrets and headless Service outlive its pods", () => {
            const { inputs, dependencies } = run.one("StatefulSet");
            const named = (name: string) =>
                kubernetesObjectsIn(run).filter((each) => each.inputs.metadata.name === name);
            const needed = [
                ...run.all("Secret"),
                ...named(inputs.spec.template.spec.serviceAccountName),
                ...named(inputs.spec.serviceName).filter(({ kind }) => kind.startsWith("Service")),
            ];
            assert.deepEqual(
                needed.map(({ urn }) => urn).filter((urn) => !dependencies.includes(urn)),
                [],
            );
        });

        it("keeps the update's pod out of its Services and its budget", () => {
            const { labels } = run.one("Job").inputs.spec.template.metadata;
            const budget = run.one("PodDisruptionBudget").inputs.spec.selector.matchLabels;
            const services = [...run.all("Service"), ...run.all("ServicePatch")].map(
                ({ inputs }) => inputs.spec.selector,
            );
            assert.ok(selects(budget, memberPodIn(run).metadata.labels));
            assert.ok([budget, ...services].every((selector) => !selects(selector, labels)));
        });

        it("runs its one Job again for another size or a retry, and restarts nothing", async () => {
            for (const changed of [await deploy({ replicas: 5 }), await deploy({ triggers: { retry: "1" } })]) {
                const [before, after] = [run.one("Job").inputs, changed.one("Job").inputs];
                assert.equal(after.metadata.name, before.metadata.name);
                assert.notDeepEqual(after.spec.template, before.spec.template);
                assert.deepEqual(memberPodIn(changed), memberPodIn(run));
            }
        });

        it("restarts its members on request", async () => {
            const restarted = await deploy({ triggers: { restart: "1" } });
            assert.notDeepEqual(memberPodIn(restarted), memberPodIn(run));
            assert.notEqual(specIn(restarted).revision, specIn(run).revision);
        });

        it("runs the very images that the cluster tests run", async () => {
            const imagesIn = (each: Run): Set<string> =>
                new Set(
                    podTemplatesIn(each)
                        .flatMap(containersOf)
                        .map(({ image }) => image),
                );
            const [usual, version, other] =
                Component === MysqlCluster
                    ? [IMAGES.mysql84, "9.6", IMAGES.mysql96]
                    : [IMAGES.etcd37, "3.6", IMAGES.etcd36];
            assert.deepEqual(imagesIn(run), new Set([IMAGES.node, usual]));
            assert.deepEqual(imagesIn(await deploy({ version })), new Set([IMAGES.node, other]));
        });

        describe("in a preview with an argument that is not known yet,", () => {
            let preview: Run;
            before(async () => {
                preview = await runProgram(() => new Component("main", { ...args, image: later("example.com/a:1") }), {
                    preview: true,
                });
            });

            it("knows every output but generated passwords", () => {
                const shown = (each: Run): string =>
                    JSON.stringify(each.outputs.values, (key, value) =>
                        /password|^url$/i.test(key) ? undefined : value,
                    );
                assert.equal(shown(preview), shown(run));
            });

            it("knows every object's name, so that none shows as replaced", () => {
                const names = kubernetesObjectsIn(preview).map(({ inputs }) => [
                    inputs.metadata.name,
                    inputs.metadata.namespace,
                ]);
                assert.equal(names.length, kubernetesObjectsIn(run).length);
                assert.ok(names.flat().every((name) => name && name !== unknown));
            });
        });
    });
}

describe("clusters in one program", () => {
    it("never create two objects of one kind and name, the shared mysql Service aside", async () => {
        const run = await runProgram(() => {
            const users = { app: { secretNamespaces: ["web"] }, App: {}, "app.": {} };
            for (const namespace of ["one", "two"]) {
                const common = { namespace, secretNamespaces: ["web"], tls: { enabled: true }, auth: { users } };
                new EtcdCluster(`etcd-${namespace}`, common);
                new EtcdLockserver(`topo-${namespace}`, common);
                new VaultEtcd(`vault-${namespace}`, common);
            }
            new MysqlCluster("shop", { namespace: "one", users, discovery: { enabled: true } });
            new MysqlCluster("blog", { namespace: "one", users });
        });
        const repeated = (keys: string[]): string[] => keys.filter((key, index) => keys.indexOf(key) !== index);
        const objects = kubernetesObjectsIn(run)
            .filter(({ kind }) => kind !== "JobPatch")
            .map(({ kind, inputs: { metadata } }) => `${kind} ${metadata.namespace}/${metadata.name}`);
        assert.deepEqual(repeated(objects), ["ServicePatch one/mysql"]);
        assert.deepEqual(repeated(run.resources.map(({ urn }) => urn)), []);
    });
});
