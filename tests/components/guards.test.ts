import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../components";
import { type DataComponent, dataComponents, namesOf } from "./support/clusters";
import { later, type Run, runProgram, unknown } from "./support/program";

describe("deletionProtection", () => {
    const cases: [DataComponent, args: object, objects: string[]][] = [
        [EtcdCluster, {}, ["Service main-client", "StatefulSet main"]],
        [EtcdCluster, { backend: "operator" }, ["EtcdCluster main"]],
        [EtcdLockserver, {}, ["Service main-client", "StatefulSet main"]],
        [VaultEtcd, {}, ["Service main-etcd-client", "StatefulSet main-etcd"]],
        [
            MysqlCluster,
            { users: { app: {} }, backup: { volumeClaimName: "a" } },
            [
                "Service main-mysql",
                "Service main-mysql-master",
                "Service main-mysql-replicas",
                "StatefulSet main-mysql",
            ],
        ],
    ];
    for (const [Component, args, objects] of cases) {
        it(`guards ${objects.join(", ")} of ${Component.name}, and nothing that everyday changes delete`, async () => {
            const { resources } = await runProgram(() => new Component("main", { ...args, deletionProtection: true }));
            const kept = resources.filter(({ options, custom }) => options.protect && custom);
            assert.deepEqual(kept.map(({ kind, inputs }) => `${kind} ${inputs.metadata.name}`).toSorted(), objects);
        });
    }

    it("is named by a protected resource that a destroy meets before any other", async () => {
        const args = { deletionProtection: true, discovery: { enabled: true }, backup: { volumeClaimName: "a" } };
        const run = await runProgram(() => new MysqlCluster("main", args));
        const first = run.one("DeletionProtection", "main-needs-deletionProtection-false");
        assert.equal(first.options.protect, true);
        const others = run.resources.filter(({ custom }) => custom).map(({ urn }) => urn);
        assert.deepEqual(first.dependencies.toSorted(), others.toSorted());
    });

    it("leaves Pulumi's own protect option in force when it is false", async () => {
        const run = await runProgram(() => new EtcdCluster("main", { deletionProtection: false }, { protect: true }));
        assert.deepEqual([run.one("StatefulSet").options.protect, run.one("Job").options.protect], [true, false]);
    });
});

describe("two components", () => {
    const membersIn = (run: Run): string[] => namesOf(run.all("StatefulSet"));

    it("may not create the same object, even where an Output decides it", () =>
        assert.rejects(
            runProgram(() => {
                new EtcdCluster("vault-etcd", { namespace: later("default") });
                new VaultEtcd("vault");
            }),
            /(?=.*EtcdCluster "vault-etcd")(?=.*VaultEtcd "vault").* would both create the \w+ default\/vault-etcd/,
        ));

    it("may not copy Secrets of one name into the same namespace", () =>
        assert.rejects(
            runProgram(() => {
                for (const namespace of ["a", "b"])
                    new EtcdCluster(namespace, { name: "main", namespace, secretNamespaces: ["web"] });
            }),
            /would both create the Secret web\/main-client-tls/,
        ));

    it("may share the mysql Service", async () => {
        const run = await runProgram(() => void [new MysqlCluster("a"), new MysqlCluster("b")]);
        assert.deepEqual(namesOf(run.all("ServicePatch")), ["mysql", "mysql"]);
    });

    it("may have one name in different Kubernetes clusters", async () => {
        const run = await runProgram(() => {
            new EtcdCluster("east", { name: "main" }, { provider: new k8s.Provider("east") });
            new EtcdCluster("west", { name: "main" }, { providers: [new k8s.Provider("west")] });
        });
        assert.deepEqual(membersIn(run), ["main", "main"]);
    });

    it("may be one that a user's mock tests construct twice", async () => {
        const run = await runProgram(() => void [new VaultEtcd("vault"), new VaultEtcd("vault", { replicas: 5 })]);
        assert.deepEqual(membersIn(run), ["vault-etcd", "vault-etcd"]);
    });
});

describe("what the change guard is given", () => {
    it("is the defaulted, clean arguments, with no secret in or over them", async () => {
        const run = await runProgram(
            () =>
                new MysqlCluster("main", {
                    namespace: pulumi.secret("db"),
                    storage: { size: "30G" },
                    rootPassword: "hunter2",
                    users: { app: { password: pulumi.secret("hunter2") } },
                    settings: { "lower-case-table-names": 1, authentication_ldap_password: pulumi.secret("hunter2") },
                }),
        );
        const fixed = {
            name: "main",
            namespace: "db",
            backend: "native",
            "storage.className": "",
            headlessServiceName: "mysql",
            "settings.lower_case_table_names": "1",
            "settings.innodb_page_size": "16384",
            "settings.innodb_data_file_path": "ibdata1:12M:autoextend",
        };
        for (const given of [run.resources[0]!.visibleInputs, run.one("Stash").visibleInputs.input])
            assert.deepEqual(given, { fixed, version: "8.4", size: "30Gi" });
    });

    it("stays known in a preview, but for the very values that are not", async () => {
        const program = (): object =>
            new EtcdLockserver("main", {
                image: later("example.com/etcd:1"),
                labels: later({}),
                storage: { size: later("9Gi"), className: "fast" },
                version: "3.6.18",
                vitessCluster: "example",
                clientService: { clusterIP: "10.96.0.9" },
            });
        const [preview, update] = [await runProgram(program, { preview: true }), await runProgram(program)];
        const applied = update.resources[0]!.inputs;
        assert.deepEqual([applied.version, applied.fixed["clientService.clusterIP"]], ["3.6", "10.96.0.9"]);
        assert.deepEqual(preview.resources[0]!.inputs, { ...applied, size: unknown, image: unknown });
    });
});

describe("an argument that derives from another resource", () => {
    for (const Component of dataComponents) {
        it(`makes the members of ${Component.name} wait for it, and gives no child an input from it`, async () => {
            const run = await runProgram(() => {
                const { name } = new k8s.core.v1.Secret("mine", { metadata: { name: "mine" } }).metadata;
                new Component("main", { namespace: name, tls: { enabled: true, caSecretName: name } });
            });
            const { urn } = run.one("Secret", "mine");
            assert.ok(run.one("StatefulSet").dependencies.includes(urn));
            assert.deepEqual(
                run.resources.filter(({ inputSources }) => inputSources.includes(urn)).map(({ name }) => name),
                [],
            );
        });
    }
});

describe("the state ConfigMap, which refuses a provider of another cluster,", () => {
    for (const Component of dataComponents) {
        it(`comes before every other object of ${Component.name}`, async () => {
            const { resources } = await runProgram(() => new Component("main", {}));
            const objects = resources.filter(({ urn }) => urn.includes("$kubernetes:"));
            const state = objects.find(({ urn }) => /:ConfigMap::.*-state$/.test(urn));
            assert.deepEqual(
                objects.filter(({ dependencies }) => !dependencies.includes(state.urn)),
                [state],
            );
        });
    }
});

describe("the provider", () => {
    const under = (settings: k8s.ProviderArgs, args = {}) =>
        runProgram(() => new EtcdCluster("main", args, { provider: new k8s.Provider("own", settings) }));

    it("is refused if its server-side apply is off", async () => {
        await assert.rejects(
            under({ enableServerSideApply: false }),
            /EtcdCluster "main" needs server-side apply, but its provider has enableServerSideApply: false\. Remove/,
        );
        await under({ enableServerSideApply: true });
    });

    it("does not give a cluster its default namespace", async () =>
        assert.equal((await under({ namespace: "team" })).one("StatefulSet").inputs.metadata.namespace, "default"));
});

describe("the patch that waits for a Job", () => {
    it("sets no annotation that the Job lacked before it, since the provider may record that earlier object", async () => {
        const run = await runProgram(() => new EtcdCluster("main", { backup: { volumeClaimName: "a" } }));
        const annotationsOf = (child: string) =>
            run.all("JobPatch").find(({ urn }) => urn.endsWith(`::${child}`)).inputs.metadata.annotations;
        for (const child of ["main-update", "main-check", "main-base"]) {
            const before = annotationsOf(`${child}-pod`);
            assert.ok(annotationsOf(child)["pulumi.com/timeoutSeconds"]);
            assert.deepEqual({ ...before, ...annotationsOf(child) }, before);
        }
    });
});
