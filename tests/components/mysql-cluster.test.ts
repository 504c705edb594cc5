import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { type MysqlSpec, passwordsKey } from "../../agent/contract/mysql";
import { claimName } from "../../agent/contract/names";
import { hostOf } from "../../agent/engines/mysql/config";
import { MysqlCluster, type MysqlClusterArgs } from "../../components";
import { mysqlClusterGolden } from "../golden/mysql-cluster";
import { containersOf, specIn, memberPodIn, namesOf, selects } from "./support/clusters";
import { assertGolden } from "./support/golden";
import { type Run, type RunOptions, runProgram } from "./support/program";

const golden = mysqlClusterGolden("shop", "default");
const app = { databases: ["shop"], users: { app: { databases: ["shop"] } } };
const deploy = (args: MysqlClusterArgs = {}, options?: RunOptions): Promise<Run> =>
    runProgram(() => new MysqlCluster("shop", args), options);
const mysqlSpecIn = (run: Run): MysqlSpec => specIn(run, "shop-mysql");

describe("MysqlCluster", () => {
    let run: Run;
    before(async () => (run = await deploy(app)));

    describe("in upstream's place", () => {
        const [shared, ...own] = golden.objects;

        for (const object of own) {
            it(`renders the Service ${object.metadata.name}`, () => {
                assertGolden(run.one("Service", object.metadata.name), object);
            });
        }

        it("shares the namespace's headless Service, never by force, and leaves it behind", () => {
            const patch = run.one("ServicePatch");
            assertGolden(patch, shared!);
            assert.equal(patch.inputs.metadata.annotations, undefined);
            assert.equal(patch.options.retainOnDelete, true);
        });

        it("has the same budget", () => {
            const { metadata, spec } = run.one("PodDisruptionBudget", golden.budget.metadata.name).inputs;
            assert.deepEqual(spec, golden.budget.spec);
            assert.deepEqual(metadata.labels ?? {}, {});
        });

        it("has the same pod labels, host names and claim names", () => {
            const { spec } = run.one("StatefulSet", golden.statefulSet).inputs;
            assert.ok(selects(golden.podLabels, spec.template.metadata.labels));
            assert.equal(`shop-mysql-0.${spec.serviceName}.default`, golden.firstPodHost);
            assert.equal(hostOf("default", mysqlSpecIn(run), "shop-mysql-0"), golden.firstPodHost);
            assert.equal(`${spec.volumeClaimTemplates[0].metadata.name}-shop-mysql-0`, golden.firstClaim);
            assert.equal(claimName("shop-mysql-0"), golden.firstClaim);
        });

        it("takes root's password from an existing Secret", async () => {
            const data = { ROOT_PASSWORD: Buffer.from("from-upstream").toString("base64") };
            const supplied = await deploy(
                { secretName: "mine" },
                { outputsOf: ({ id }) => (id === "default/mine" ? { data } : undefined) },
            );
            assert.equal(supplied.outputs.values.rootPassword, "from-upstream");
            assert.equal(supplied.outputs.visible.rootPassword, "[secret]");
            assert.equal(mysqlSpecIn(supplied).suppliedSecretName, "mine");
        });
    });

    it("starts new pods outside every client Service, until the agent has labelled them", () => {
        const { labels } = memberPodIn(run).metadata;
        assert.deepEqual(namesOf(run.all("Service").filter(({ inputs }) => selects(inputs.spec.selector, labels))), []);
    });

    it("has no probe that could kill a member while it waits, clones or donates", () => {
        const servers = containersOf(memberPodIn(run)).filter(({ command }) => command.join().includes("mysqld"));
        assert.deepEqual(
            servers.map(({ livenessProbe, startupProbe }) => livenessProbe ?? startupProbe),
            [undefined],
        );
    });

    it("has a primary that is cut off give up its pending commits", () => {
        assert.ok(Number(mysqlSpecIn(run).settings.group_replication_unreachable_majority_timeout) > 0);
    });

    it("lets a drain take a single member", async () => {
        const { spec } = (await deploy({ replicas: 1 })).one("PodDisruptionBudget").inputs;
        assert.deepEqual([spec.minAvailable, spec.maxUnavailable], [undefined, 1]);
    });

    it("keeps off the shared Service when it has a headless one of its own", async () => {
        const apart = await deploy({ headlessServiceName: "members" });
        assert.deepEqual(apart.all("ServicePatch"), []);
        assert.deepEqual(apart.one("Service", "members").inputs.spec.selector, golden.budget.spec.selector.matchLabels);
        assert.equal(apart.one("StatefulSet").inputs.spec.serviceName, "members");
    });

    it("sizes the buffer pool by the memory limit, unless it is set", async () => {
        const poolOf = async (args: MysqlClusterArgs): Promise<string | undefined> =>
            mysqlSpecIn(await deploy(args)).settings.innodb_buffer_pool_size;
        const resources = { limits: { memory: "16Gi" } };
        const share = Number(await poolOf({ resources })) / 2 ** 34;
        assert.ok(share > 0.5 && share < 0.75, String(share));
        assert.equal(await poolOf({ resources, settings: { "innodb-buffer-pool-size": "1G" } }), "1G");
    });

    it("leaves the pod template alone for new settings, databases, users and passwords", async () => {
        const changed = await deploy({
            settings: { max_connections: 500 },
            databases: ["other"],
            users: { reports: { password: "changed" } },
            maxLagSeconds: 5,
            binlogSpaceLimit: "500MB",
        });
        assert.deepEqual(memberPodIn(changed), memberPodIn(run));
    });

    describe("accounts", () => {
        const given = {
            rootPassword: "root-hunter2",
            users: { "o'app": { databases: ["my db"], password: "p@ss/hunter2" } },
        };

        it("tells an application how to connect", () => {
            const { host, readHost, port, users } = run.outputs.values;
            assert.deepEqual(
                [host, readHost, port],
                ["shop-mysql-master.default.svc", "shop-mysql-replicas.default.svc", 3306],
            );
            const stored = JSON.parse(run.one("Secret", "shop-mysql-passwords").inputs.stringData[passwordsKey]);
            assert.deepEqual(users.app, {
                secretName: "shop-mysql-user-app",
                username: "app",
                password: stored.users.app,
                url: `mysql://app:${stored.users.app}@${host}:3306/shop`,
            });
            assert.equal(run.outputs.values.rootPassword, stored.root);
        });

        it("escapes names and passwords in a URL", async () => {
            const url = new URL((await deploy(given)).outputs.values.users["o'app"].url);
            assert.deepEqual([url.username, url.password, url.pathname].map(decodeURIComponent), [
                "o'app",
                "p@ss/hunter2",
                "/my db",
            ]);
        });

        it("shows no password in plain state, whether given or generated", async () => {
            for (const [each, password] of [
                [run, /generated-for/],
                [await deploy(given), /hunter2/],
            ] as const) {
                assert.match(JSON.stringify(each.outputs.values), password);
                assert.doesNotMatch(JSON.stringify(each.outputs.visible), password);
                assert.doesNotMatch(JSON.stringify(each.resources.map(({ visibleInputs }) => visibleInputs)), password);
            }
        });

        it("keeps the StatefulSet readable in a diff when a password is a secret", async () => {
            const secret = await runProgram(() => new MysqlCluster("shop", { rootPassword: pulumi.secret("hunter2") }));
            const { inputs, visibleInputs } = secret.one("StatefulSet");
            assert.deepEqual(visibleInputs, inputs);
        });

        it("grants all, reading alone, or what is listed", async () => {
            const users = { writer: {}, reader: { readOnly: true }, feeder: { privileges: ["insert"] } };
            const { writer, reader, feeder } = mysqlSpecIn(await deploy({ users })).users;
            assert.ok(writer!.privileges.includes("DELETE"));
            assert.deepEqual([reader!.privileges, feeder!.privileges], [["SELECT", "SHOW VIEW"], ["INSERT"]]);
        });

        it("generates a new password for only the account whose trigger changed", async () => {
            const rotated = await deploy({ ...app, triggers: { rotatePasswords: { app: "june" } } });
            const kept = rotated.all("RandomPassword").filter(({ inputs }) => inputs.keepers);
            assert.deepEqual(
                kept.map(({ name, inputs }) => [name, inputs.keepers]),
                [["shop-user-app-password", { rotation: "june" }]],
            );
        });
    });

    describe("discovery", () => {
        it("is off by default", () => {
            assert.deepEqual([run.all("EtcdCluster"), mysqlSpecIn(run).discovery], [[], undefined]);
        });

        it("gets an etcd of its own, which MySQL's members do not wait for", async () => {
            const own = await deploy({ discovery: { enabled: true } });
            const { endpoints, prefix, clientSecret } = mysqlSpecIn(own).discovery!;
            assert.equal(own.one("EtcdCluster").parent, own.one("MysqlCluster").urn);
            assert.deepEqual(own.outputs.values.discovery, { endpoints, prefix, clientSecretName: clientSecret!.name });
            assert.equal(prefix, "/mysql/default/shop/");
            assert.doesNotMatch(own.one("StatefulSet", "shop-mysql").dependencies.join(), /discovery/);
        });

        it("creates no etcd when it is given one", async () => {
            const endpoints = ["http://etcd.example.com:2379"];
            const external = await deploy({ discovery: { endpoints, prefix: "/db/" } });
            assert.deepEqual(external.all("EtcdCluster"), []);
            assert.deepEqual(mysqlSpecIn(external).discovery, { endpoints, prefix: "/db/" });
        });
    });
});
