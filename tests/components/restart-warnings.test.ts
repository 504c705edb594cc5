import assert from "node:assert/strict";
import { EtcdCluster, MysqlCluster } from "../../components";
import { etcdEngine } from "../../components/engines/etcd";
import { mysqlEngine } from "../../components/engines/mysql";
import { type Members, restartWarning } from "../../components/workload/guards/restarts";
import type { DataComponent } from "./support/clusters";
import { runProgram } from "./support/program";

const membersOf = async (Component: DataComponent, args: object): Promise<Members> =>
    (await runProgram(() => new Component("main", args))).one("StatefulSet").inputs;

describe("the warning of a restart", () => {
    let usual: Members;
    before(async () => (usual = await membersOf(EtcdCluster, {})));
    const warningFor = async (args: object) => restartWarning(etcdEngine, usual, await membersOf(EtcdCluster, args));

    it("is not given for a change that restarts nothing", async () => {
        assert.equal(await warningFor({ replicas: 5, auth: { users: { app: {} } }, timeoutSeconds: 99 }), undefined);
    });

    it("names a new version as its one cause", async () => {
        assert.equal(
            await warningFor({ version: "3.6" }),
            "The members restart one at a time, because the image changes.",
        );
    });

    it("names the CAs when etcd is to trust its clients' own, and not for the server's", async () => {
        assert.match(await warningFor({ tls: { clientSecretName: "mine" } }), /because the CAs change/);
        assert.equal(await warningFor({ tls: { serverSecretName: "mine" } }), undefined);
    });

    it("says that the second step of a take-over is for good, and nothing when takeOver is then removed", async () => {
        const takeOver = { endpoints: ["http://old:2379"] };
        const first = await membersOf(EtcdCluster, { takeOver });
        const second = await membersOf(EtcdCluster, { takeOver: { ...takeOver, removeOldMembers: true } });
        assert.match(
            restartWarning(etcdEngine, first, second),
            /own TLS\. Before that the old members are removed for good/,
        );
        assert.equal(restartWarning(etcdEngine, second, usual), undefined);
    });

    it("names every cause", async () => {
        const warning = await warningFor({
            resources: { requests: { cpu: "1" } },
            agentResources: { limits: { cpu: "1" } },
            platformUserIds: true,
            extraFlags: { "max-wals": 9 },
            triggers: { restart: "1", rotateCa: "1" },
            labels: { team: "a" },
            annotations: { note: "a" },
            scheduling: { nodeSelector: { disk: "fast" } },
        });
        assert.deepEqual(warning?.replace(/^.*because |\.$/g, "").split(" and "), [
            "resources change",
            "agentResources change",
            "platformUserIds changes",
            "etcd's flags or quota change",
            "triggers.restart changes",
            "labels change",
            "annotations change",
            "scheduling changes",
            "the CAs change",
        ]);
    });

    it("is given for a new release's agent, and for what a transform changes", () => {
        const [older, transformed] = [structuredClone(usual), structuredClone(usual)];
        older.spec.template.metadata.annotations["quorate/agent-checksum"] = "older";
        transformed.spec.template.spec.runtimeClassName = "other";
        assert.match(restartWarning(etcdEngine, older, usual)!, /because this release of Quorate has another agent\.$/);
        assert.match(restartWarning(etcdEngine, usual, transformed)!, /because the pod template changes\.$/);
    });

    it("says when it means downtime", async () => {
        assert.match((await warningFor({ replicas: 1, version: "3.6" }))!, /^The only member restarts.* downtime\.$/);
        assert.match((await warningFor({ tls: { enabled: false } }))!, /downtime for each client/);
    });

    it("says which clients are shut out when etcd stops or starts asking for certificates", async () => {
        const passwords = await membersOf(EtcdCluster, {
            tls: { requireClientCertificate: false },
            auth: { enabled: true },
        });
        assert.match(restartWarning(etcdEngine, usual, passwords)!, /each client that has no password/);
        assert.match(restartWarning(etcdEngine, passwords, usual)!, /each client that has no certificate/);
    });

    it("names the settings that mysqld may not be able to change in place", async () => {
        const [before, after] = [
            { a: 1, b: 1 },
            { b: 1, c: 1 },
        ];
        assert.equal(
            restartWarning(
                mysqlEngine,
                await membersOf(MysqlCluster, { settings: before }),
                await membersOf(MysqlCluster, { settings: after }),
            ),
            "The members restart one at a time if mysqld cannot change a, c while it runs.",
        );
    });
});
