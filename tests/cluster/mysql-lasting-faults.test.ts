import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { findPod, hangWrites, keepKilling, killContainer, stopKubelet, suspendContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { during, withholdPods } from "./support/faults";
import { resumesInTime } from "./support/lasting";
import { underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { holdIdle, loginAs } from "./support/mysql-connections";
import { scenario } from "./support/scenario";

scenario("mysql-lasting", "MySQL with a fault that stays", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const find = (member: string) => findPod(s.namespace, member);

    async function whileStopped(member: string, container: string, work: () => Promise<unknown>) {
        const resume = suspendContainer(await find(member), container);
        await work().finally(resume);
    }

    /** With the fault in place, another member takes the writes, alone. */
    async function isReplaced(old: string, writer: { advances(): Promise<void> }) {
        const successor = await mysql.leader(old);
        await writer.advances();
        assert.deepEqual(await mysql.behind("master"), [successor]);
    }

    it("starts", async () => {
        const own = { storage: { className: "network", size: "1Gi" }, scheduling: { requireSeparateNodes: true } };
        await project
            .component("MysqlCluster", "shop", { namespace: s.namespace, ...smallMysql, ...shop, ...own })
            .up();
    });

    it("keeps a primary in its Service through one slow answer of mysqld or of the sidecar", async () => {
        const primary = await mysql.leader();
        const version = async () =>
            (await s.kubectl.list<any>("endpointslices", "kubernetes.io/service-name=shop-mysql-master"))[0].metadata
                .resourceVersion;
        await sleep(3000);
        const before = await version();
        await whileStopped(primary, "mysql", () => sleep(3000));
        await sleep(3000);
        await whileStopped(primary, "agent", () => sleep(5500));
        await sleep(3000);
        assert.equal(await version(), before);
    });

    it("replaces a primary whose sidecar hangs, and disconnects its clients", async () => {
        const old = await mysql.leader();
        const { password } = await s.kubectl.secret("shop-mysql-user-app");
        await resumesInTime(mysql, async (writer) => {
            const client = await holdIdle(mysql, old, "DO 1", await loginAs(mysql, old, "app", password));
            await holdIdle(mysql, old, "CREATE TABLE shop.other (id INT PRIMARY KEY); LOCK TABLES shop.other WRITE");
            await whileStopped(old, "agent", async () => {
                await isReplaced(old, writer);
                assert.equal(await client.isOpen(), false);
                await assert.rejects(mysql.on(old, "INSERT INTO shop.writes (id) VALUES (-1)"), /read-only/);
            });
            await mysql.whole();
        });
        assert.match((await mysql.events("PrimaryReplaced")).join(), new RegExp(`took over from ${old}`));
    });

    it("replaces a primary whose sidecar keeps crashing", async () => {
        const old = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            const stop = keepKilling(await find(old), "agent");
            await isReplaced(old, writer).finally(stop);
            await mysql.whole();
        });
    });

    it("replaces a primary whose disk has stalled, which rejoins when the disk answers", async () => {
        const old = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            await during(
                () => hangWrites(s.namespace, `data-${old}`),
                async () => {
                    await isReplaced(old, writer);
                    await mysql.says(old, /its volume is stalled/);
                },
            );
            await mysql.whole();
        });
    });

    it("replaces a primary whose disk has stalled while its sidecar hangs", async () => {
        const old = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            await during(
                () => hangWrites(s.namespace, `data-${old}`),
                () => whileStopped(old, "agent", () => isReplaced(old, writer)),
            );
            await mysql.whole();
        });
        assert.match((await mysql.events("LeftGroup")).join(), new RegExp(`took ${old} out of the group`));
    });

    it("replaces a primary whose kubelet is dead, once Kubernetes takes it out of the Service", async () => {
        const old = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            await during(
                async () => stopKubelet((await find(old)).node),
                () => isReplaced(old, writer),
            );
            await mysql.whole();
        });
    });

    it("starts the group again after a crash, without a member that is gone for good", async () => {
        // The StatefulSet controller creates no pod after one that is refused, so it is the last that goes.
        const [replica, gone] = await mysql.followers();
        await withholdPods(s, [gone]);
        // Both members that are left restart, which takes as long as the machine is busy.
        await underLoad(
            mysql,
            async (writer) => {
                const recorded = (await mysql.events("MemberBehind")).length;
                await mysql.delete(gone);
                await waitFor(
                    "the absence to be recorded",
                    40,
                    async () => (await mysql.events("MemberBehind")).length > recorded,
                );
                const starts = (await mysql.events("GroupStarted")).length;
                killContainer(await find(replica), "mysql");
                await waitFor("a new group", 90, async () => (await mysql.events("GroupStarted")).length > starts);
                await writer.advances();
                await mysql.whole(2);
            },
            gone,
        );
    });
});
