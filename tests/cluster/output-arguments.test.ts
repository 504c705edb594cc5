import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import * as quorate from "../../components";
import { analyse } from "../../docs/tools/schema";
import { later, type Run, runProgram } from "../components/support/program";
import { everyArgument, type Place, placesIn, wrapped } from "../support/every-argument";
import { Etcd } from "./support/etcd";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

const components = [...new Set(everyArgument.map(([component]) => component))];

const schema = analyse(components);

describe("every argument that may be an Output", () => {
    for (const [index, [type, args]] of everyArgument.entries()) {
        it(`gives by itself, in ${type} ${index}, the same objects as a secret, and the same resources as an unknown`, async () => {
            const objectsOf = ({ resources }: Run) =>
                Object.fromEntries(resources.map(({ urn, inputs }) => [urn, inputs]));
            const plain = objectsOf(await runProgram(() => new quorate[type]("main", args)));
            for (const { path } of placesIn(schema, type, args).filter(({ outermost }) => outermost)) {
                // An Output belongs to the run in which it is made.
                const withOutput = (wrap, preview = false) =>
                    runProgram(() => new quorate[type]("main", wrapped(args, [path], wrap)), { preview });
                assert.deepEqual(objectsOf(await withOutput(pulumi.secret)), plain, path.join("."));
                const unknown = objectsOf(await withOutput(later, true));
                assert.deepEqual(Object.keys(unknown).toSorted(), Object.keys(plain).toSorted(), path.join("."));
            }
        });
    }
});

scenario("outputs", "such an argument, with the real engine,", (s) => {
    const { kubectl, namespace } = s;
    const pathsOf = (places: Place[]) => places.map(({ path }) => path);

    /** Each path's value is a secret, or an Output that a preview does not know. */
    function programOf(kind: "secret" | "unknown", cases: [string, object][], choose: (place: Place) => boolean) {
        const chosen = cases.map(([type, args]) => [type, args, pathsOf(placesIn(schema, type, args).filter(choose))]);
        return `
            const quorate = require("quorate"), k8s = require("@pulumi/kubernetes"), pulumi = require("@pulumi/pulumi");
            const { id } = new k8s.core.v1.ConfigMap("later", { metadata: { namespace: "${namespace}" } });
            const wrap = { secret: pulumi.secret, unknown: (value) => id.apply(() => value) }.${kind};
            for (const [index, [type, args, paths]] of ${JSON.stringify(chosen)}.entries())
                new quorate[type]("case" + index, (${wrapped})(args, paths, wrap));`;
    }

    for (const kind of ["secret", "unknown"] as const) {
        for (const depth of ["outermost", "innermost"] as const) {
            it(`passes a first preview when each ${depth} value is ${kind}`, async () => {
                const program = programOf(kind, everyArgument, (place) => place[depth]);
                const output = await s.project().files({ "index.js": program }).run("preview", "--diff");
                assert.doesNotMatch(output, /hunter\d|PLACEHOLDER/);
            });
        }
    }

    it("deploys as a secret, stays out of plain state, shows no diff, and is guarded", async () => {
        const s3 = await startS3(s);
        const common = {
            namespace,
            replicas: 1,
            labels: { a: "b" },
            annotations: { team: "hush-hush" },
            storage: { size: "2Gi" },
        };
        const backup = { s3: { ...(await s3.argumentFor(kubectl)), prefix: "hush-hush" } };
        const project = s.project();
        const deployed = (more: object) => {
            const cases: [string, object][] = [
                ["EtcdCluster", { ...common, ...more, name: "db" }],
                ["MysqlCluster", { ...common, ...shop, ...smallMysql, backup, name: "shop" }],
            ];
            return project.files({ "index.js": programOf("secret", cases, ({ innermost }) => innermost) });
        };
        assert.doesNotMatch(await deployed({}).up(), /hush-hush/);
        assert.equal(await new Etcd(kubectl, "db").client(["put", "a", "1"]), "OK");
        assert.equal(await new Mysql(kubectl, "shop").on("shop-mysql-0", "SELECT @@read_only"), "0");
        const state = (await project.run("stack", "export")).split("\n");
        assert.deepEqual(
            state.filter((line) => line.includes("hush-hush")),
            [],
        );
        await project.expectNoDiff();

        assert.match(await deployed({ storage: { size: "1Gi" } }).refused("preview"), /cannot shrink/);
        assert.match(await deployed({ namespace: "default" }).refused("preview"), /namespace is "default", but it was/);
        assert.match(await deployed({ triggers: { restart: "1" } }).up(), /The only member restarts, because triggers/);
        await project.destroy();
    });
});
