import assert from "node:assert/strict";
import { EtcdCluster, EtcdLockserver, MysqlCluster, VaultEtcd } from "../../components";
import { mysqlEngine } from "../../components/engines/mysql";
import { restartWarning, specOf } from "../../components/workload/guards/restarts";
import { dataComponents, memberPodIn, specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { runProgram } from "./support/program";

describe("hibernate", () => {
    const args = { backup: { volumeClaimName: "a", schedule: "@daily" }, monitoring: {} };

    for (const Component of dataComponents) {
        it(`suspends the backups and alerts of ${Component.name} without waiting, and changes no pod`, async () => {
            const awake = await runProgram(() => new Component("main", { ...args, hibernate: false }));
            const asleep = await runProgram(() => new Component("main", { ...args, hibernate: true }));
            assert.deepEqual([specIn(awake).hibernate, specIn(asleep).hibernate], [undefined, true]);
            assert.deepEqual(memberPodIn(asleep), memberPodIn(awake));
            assert.equal(asleep.one("CronJob").inputs.spec.suspend, true);
            assert.deepEqual(asleep.one("PrometheusRule").inputs.spec, { groups: [] });
            assert.deepEqual(asleep.all("Deployment"), []);
            for (const kind of ["CronJob", "PrometheusRule"]) {
                const waits = (run) => run.one(kind).dependencies.some((urn) => /JobPatch::.*-update$/.test(urn));
                assert.deepEqual([waits(awake), waits(asleep)], [true, false], kind);
            }
        });
    }

    it("takes the etcd of MySQL's discovery along", async () => {
        const run = await runProgram(() => new MysqlCluster("main", { hibernate: true, discovery: { enabled: true } }));
        assert.deepEqual(
            run.all("StatefulSet").map(({ inputs }) => specOf(inputs).hibernate),
            [true, true],
        );
    });

    it("is told in a preview, in place of any restart", async () => {
        const members = async (more: object) =>
            (await runProgram(() => new MysqlCluster("main", more))).one("StatefulSet").inputs;
        const [awake, asleep] = [await members({}), await members({ hibernate: true })];
        const changed = await members({ hibernate: true, labels: { a: "b" } });
        assert.match(restartWarning(mysqlEngine, awake, asleep), /clients lose service/);
        assert.match(restartWarning(mysqlEngine, asleep, changed), /takes effect when it wakes/);
        assert.equal(restartWarning(mysqlEngine, changed, awake), undefined);
    });

    const [hibernate, start] = [true, "hibernate is true"];
    const advertisePeerURLs = [1, 2, 3].map((index) => `http://etcd-${index}.example.com:2380`);
    refuses(EtcdLockserver, [[{ hibernate, localMemberIndex: 1, advertisePeerURLs }, start, /spread lockserver/]]);
    refuses(VaultEtcd, [[{ hibernate, backend: "operator" }, start, /operator cannot/]]);
    refuses(EtcdCluster, [
        [{ hibernate, takeOver: { endpoints: ["http://old:2379"] } }, start, /Finish the take-over/],
    ]);
    refuses(MysqlCluster, [
        [{ hibernate, restore: { volumeClaimName: "a", tables: ["a.b"], into: "c" } }, start, /restore\.into/],
    ]);
});
