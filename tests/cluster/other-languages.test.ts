import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { repository } from "../../sandbox/paths";
import { run } from "../../sandbox/support/run";
import { buildGoModule, goPrograms } from "../../sandbox/tools/go";
import { Etcd } from "./support/etcd";
import { inSandbox, scenario } from "./support/scenario";

scenario("yaml", "the source-based package, from a Pulumi YAML program", (s) => {
    const { kubectl, namespace } = s;
    const clone = s.project(null).directory;
    const project = s.project(null).files({ "Pulumi.yaml": "name: test\nruntime: yaml\n" });
    project.env.PATH += delimiter + goPrograms("yaml-host");

    function declare(etcd: object) {
        const { packages } = parse(readFileSync(join(project.directory, "Pulumi.yaml"), "utf8"));
        const home = "${settings.metadata.namespace}";
        const resources = {
            // For arguments that are Outputs, as they mostly are.
            settings: {
                type: "kubernetes:core/v1:ConfigMap",
                properties: { metadata: { namespace }, data: { database: "shop" } },
            },
            db: { type: "quorate:EtcdCluster", properties: { namespace: home, storage: { size: "2Gi" }, ...etcd } },
            shop: {
                type: "quorate:MysqlCluster",
                properties: {
                    namespace: home,
                    replicas: 1,
                    databases: ["shop"],
                    users: {
                        app: { databases: ["${settings.data.database}"], password: { "fn::secret": "from yaml" } },
                    },
                },
            },
        };
        const outputs = {
            endpoint: "${db.endpoint}",
            secretName: '${shop.users["app"].secretName}',
            password: '${shop.users["app"].password}',
        };
        return project.files({
            "Pulumi.yaml": JSON.stringify({ name: "test", runtime: "yaml", packages, resources, outputs }),
        });
    }

    it("is added from a fresh clone, with a schema that describes every component", async () => {
        if (inSandbox) await buildGoModule("yaml-host");
        await run(["git", "clone", "--quiet", repository, clone]);
        await project.command("package", "add", join(clone, "plugin"));
        const printed = await project.command("package", "get-schema", join(clone, "plugin"));
        const { resources } = JSON.parse(printed.slice(printed.indexOf("{"), printed.lastIndexOf("}") + 1));
        assert.equal(Object.keys(resources).length, 6);
        assert.match(resources["quorate:index:MysqlCluster"].inputProperties.replicas.description, /number of members/);
    });

    it("deploys clusters that clients use", async () => {
        await declare({}).run("preview");
        await project.up();
        const etcd = new Etcd(kubectl, "db");
        const { endpoint, secretName, password } = await project.outputs<any>();
        assert.deepEqual([endpoint, password], [etcd.endpoint, "from yaml"]);
        assert.match(await project.run("stack", "output"), /password +\[secret\]/);
        assert.equal(await etcd.client(["put", "a", "1"]), "OK");
        assert.equal(await (await MysqlClient.start(kubectl, "client", secretName)).query("SELECT DATABASE()"), "shop");
        await project.expectNoDiff();
    });

    it("refuses a wrong value and a dangerous change, and warns of a restart", async () => {
        assert.match(await declare({ replicas: 4 }).refused("preview"), /replicas is 4\. Give an odd number/);
        const before = await kubectl.get<any>("statefulset", "db");
        for (const command of ["preview", "up"] as const)
            assert.match(
                await declare({ storage: { size: "1Gi" } }).refused(command),
                /The volumes have 2Gi, and cannot shrink/,
            );
        assert.equal(
            (await kubectl.get<any>("statefulset", "db")).metadata.resourceVersion,
            before.metadata.resourceVersion,
        );
        assert.match(await declare({ triggers: { restart: "1" } }).run("preview"), /The members restart one at a time/);
    });

    it("is destroyed with no extra flag", async () => {
        await project.destroy();
        assert.deepEqual(await kubectl.list("statefulsets"), []);
    });
});
