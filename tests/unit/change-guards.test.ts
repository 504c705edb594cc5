import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { etcdEngine } from "../../components/engines/etcd";
import { mysqlEngine } from "../../components/engines/mysql";
import { fixedArguments as ofLockserver } from "../../components/etcd-lockserver/fixed-arguments";
import { Problems } from "../../components/lib/validation/problems";
import type { Engine } from "../../components/model/engine";
import { fixedArguments as ofMysql } from "../../components/mysql-cluster/fixed-arguments";
import { checkChange, type GuardedValues } from "../../components/workload/guards/changes";

const fixed = {
    name: "main",
    namespace: "db",
    backend: "native",
    "storage.className": "",
    "settings.lower_case_table_names": "0",
    "clientService.clusterIP": "10.0.0.1",
    vitessCluster: "example",
    headlessServiceName: "mysql",
};
const applied: GuardedValues = { fixed, version: "3.7", size: "10Gi" };

function refusals(wanted: object, before: Partial<GuardedValues> = {}, engine: Engine = etcdEngine): string[] {
    const problems = new Problems("it");
    checkChange(
        engine,
        { ...ofLockserver, ...ofMysql },
        { ...applied, ...before },
        { ...applied, ...before, ...wanted },
        problems,
    );
    try {
        problems.throwIfAny();
        return [];
    } catch (error) {
        return (error as Error).message.split("\n  - ").slice(1);
    }
}

describe("a change to a cluster that has served", () => {
    it("may not be to another image while it hibernates", () => {
        assert.match(
            refusals({ image: "b" }, { image: "a", hibernating: true })[0],
            /^image is "b". The cluster hibernates/,
        );
        for (const image of ["a", undefined])
            assert.deepEqual(refusals({ image }, { image: "a", hibernating: true }), []);
        assert.deepEqual(refusals({ image: "b" }, { image: "a" }), []);
    });

    it("may upgrade as it begins to hibernate, but not from then until it is awake", () => {
        assert.deepEqual(refusals({ version: "3.7", hibernating: true }, { version: "3.6" }), []);
        for (const hibernating of [true, undefined]) {
            const [refusal] = refusals({ version: "3.7", hibernating }, { version: "3.6", hibernating: true });
            assert.match(refusal, /^version is "3.7". The cluster hibernates with 3.6/);
        }
    });

    const ways: Record<keyof typeof fixed, RegExp> = {
        name: /another, empty cluster.*second cluster with `restore`/,
        namespace: /another, empty cluster/,
        backend: /restore a snapshot/,
        "storage.className": /it was left out.*cannot change its class/,
        "settings.lower_case_table_names": /load a mysqldump/,
        "clientService.clusterIP": /a second Service/,
        vitessCluster: /selectors/,
        headlessServiceName: /know each other by it/,
    };
    for (const [path, way] of Object.entries(ways)) {
        it(`is refused for ${path}, with the safe way`, () => {
            const [line = "", ...others] = refusals({ fixed: { ...fixed, [path]: "other" } });
            assert.ok(line.startsWith(`${path} is "other", but it was `), line);
            assert.match(line, way);
            assert.deepEqual(others, []);
        });
    }

    it("may grow the volumes or respell their size, and never shrink them", () => {
        for (const size of ["10Gi", "10240Mi", "1Ti"]) assert.deepEqual(refusals({ size }), []);
        assert.match(refusals({ size: "9999Mi" }).join(), /^storage\.size is "9999Mi"\. The volumes have 10Gi/);
    });

    const versions: [Engine, from: string, to: string, verdict: RegExp][] = [
        [etcdEngine, "3.6", "3.7", /^$/],
        [etcdEngine, "3.9", "3.10", /^$/],
        [etcdEngine, "3.7", "3.6", /cannot be downgraded/],
        [etcdEngine, "3.5", "3.7", /Update to 3\.6 first/],
        [etcdEngine, "", "3.7", /^$/],
        [mysqlEngine, "8.4", "9.7", /^$/],
        [mysqlEngine, "9.7", "9.6", /cannot be downgraded/],
        [mysqlEngine, "9.1", "8.4", /cannot be downgraded/],
        [mysqlEngine, "8.4", "10.0", /Update to 9\.x first/],
    ];
    for (const [engine, from, version, verdict] of versions) {
        it(`judges ${engine.name} from ${from || "an operator's default"} to ${version}`, () =>
            assert.match(refusals({ version }, { version: from }, engine).join(), verdict));
    }

    it("has all its refusals reported at once", () => {
        assert.equal(
            refusals({ fixed: { ...fixed, name: "a", namespace: "b" }, version: "3.6", size: "1Gi" }).length,
            4,
        );
    });

    it("is not refused for a value that a preview does not know", () => {
        for (const value of [pulumi.unknown, pulumi.runtime.unknownValue, undefined])
            assert.deepEqual(refusals({ fixed: { ...fixed, namespace: value }, version: value, size: value }), []);
    });

    it("is not refused for a value that only a later release guards", () => {
        assert.deepEqual(refusals({ fixed: { ...fixed, added: "1" } }), []);
    });
});

describe("a change to takeOver", () => {
    const from = (takeOver: GuardedValues["takeOver"], wanted: object) =>
        refusals(wanted, { takeOver, version: "3.6" }).join("\n");

    it("is refused where it would strand the members, or join a cluster that has data", () => {
        assert.match(from(undefined, { takeOver: "joining" }), /^takeOver is set, but the cluster exists already/);
        assert.match(from("joining", { takeOver: undefined }), /old members were never removed/);
        assert.match(from("abandoned", { takeOver: undefined }), /remove the component/);
        assert.match(from("removing", { takeOver: undefined }), /not complete/);
        assert.match(from("removing", { takeOver: "abandoned" }), /^takeOver.abandon is true/);
        assert.match(from("complete", { takeOver: "abandoned" }), /^takeOver.abandon is true/);
        assert.match(from("joining", { version: "3.7" }), /joined the old cluster with 3.6/);
    });

    it("may go on, give up, begin again, and end", () => {
        assert.equal(from("joining", { takeOver: "removing" }), "");
        assert.equal(from("joining", { takeOver: "abandoned" }), "");
        assert.equal(from("abandoned", { takeOver: "joining", version: "3.7" }), "");
        assert.equal(from("complete", { takeOver: undefined, version: "3.7" }), "");
    });
});

describe("the removal of replicateFrom", () => {
    it("is refused until the cluster's record shows a promotion", () => {
        for (const replicateFrom of ["follow", "promote"] as const)
            assert.match(refusals({ replicateFrom: undefined }, { replicateFrom }).join(), /has not been promoted/);
        assert.deepEqual(refusals({ replicateFrom: "promote" }, { replicateFrom: "follow" }), []);
        assert.deepEqual(refusals({ replicateFrom: "follow" }), []);
    });
});
