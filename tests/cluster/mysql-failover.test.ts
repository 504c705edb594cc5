import assert from "node:assert/strict";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { cutNetwork, findPod, freezePod, killContainer, stopApiServer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { during, emptyVolumeInPlace, withholdPods } from "./support/faults";
import { underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("mysql-failover", "MySQL with nobody running Pulumi", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const args = { namespace: s.namespace, ...smallMysql, ...shop, maxLagSeconds: 2 };
    let client: MysqlClient;
    const find = (member: string) => findPod(s.namespace, member);

    /** The Services lead to the primary and to all the others, and to nobody else. */
    async function servicesFollow() {
        await mysql.whole();
        await waitFor("the Services to follow", 20, async () => {
            assert.deepEqual(await mysql.behind("master"), [await mysql.leader()]);
            assert.deepEqual(await mysql.behind("replicas"), await mysql.followers());
            return true;
        });
    }

    it("starts again cleanly when an initialisation is killed, and has no root without a password", async () => {
        const update = project.component("MysqlCluster", "shop", args).up();
        await waitFor("shop-mysql-1 to be initialising", 90, async () =>
            /InnoDB initialization has ended/.test(await s.kubectl.run(["logs", "shop-mysql-1", "-c", "mysql"])),
        );
        killContainer(await find("shop-mysql-1"), "mysql");
        await update;
        assert.doesNotMatch(await s.kubectl.run(["logs", "shop-mysql-1", "--previous"]), /Initialization - end/);
        assert.doesNotMatch(await s.kubectl.exec("shop-mysql-1", ["ls", "/var/lib/mysql"]), /initializing/);
        for (const member of await mysql.names()) {
            await assert.rejects(s.kubectl.exec(member, ["mysql", "-u", "root", "-e", "SELECT 1"]), /Access denied/);
        }
        await servicesFollow();
    });

    it("switches over when the primary's pod is deleted, and disconnects its clients", async () => {
        const old = await mysql.leader();
        client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        await underLoad(mysql, async () => {
            const idle = assert.rejects(client.query("SELECT SLEEP(100)"), /Lost connection/);
            await waitFor("the client to connect", 20, async () =>
                /SLEEP\(100/.test(await mysql.on(old, "SHOW PROCESSLIST")),
            );
            await mysql.delete(old);
            await idle;
            await servicesFollow();
        });
        assert.notEqual(await mysql.leader(), old);
        assert.equal((await mysql.events("HandedOver")).length, 1);
        assert.match((await mysql.events("Demoted")).join(), /disconnected its [1-9]/);
    });

    it("fails over when the primary's mysqld is killed", async () => {
        const old = await mysql.leader();
        await underLoad(mysql, async () => {
            killContainer(await find(old), "mysql");
            await mysql.leader(old);
            await servicesFollow();
        });
        assert.notEqual(await mysql.leader(), old);
    });

    for (const [fault, inject] of Object.entries({ frozen: freezePod, "cut off": cutNetwork })) {
        it(`fails over when the primary is ${fault}, and takes it back as a replica`, async () => {
            const [old, roles] = [await mysql.leader(), new Set<string>()];
            await underLoad(mysql, async (writer) => {
                await during(
                    async () => inject(await find(old)),
                    async () => {
                        const refused =
                            fault === "cut off" &&
                            assert.rejects(
                                mysql.on(old, "INSERT INTO shop.writes (id) VALUES (-1)"),
                                /ERROR (1180|1290|1317|2013|3100|3101) /,
                            );
                        const successor = await mysql.leader(old);
                        await writer.advances();
                        assert.deepEqual(await mysql.behind("master"), [successor]);
                        await refused;
                    },
                );
                await waitFor(`${old} to be a replica`, 90, async () => {
                    const { labels, annotations } = (await s.kubectl.pod(old)).metadata;
                    roles.add(labels.role);
                    return annotations["quorate/state"] === "replica";
                });
                await servicesFollow();
            });
            // It believes in its old group for seconds after it is back.
            assert.deepEqual([...roles], ["replica"]);
            if (fault === "cut off")
                assert.equal(await mysql.on(old, "SELECT COUNT(*) FROM shop.writes WHERE id = -1"), "0");
        });
    }

    it("clones a member that lost its volume, which is ready only once it has caught up", async () => {
        const [member] = await mysql.followers();
        await underLoad(mysql, async () => {
            for (const donor of await mysql.names())
                await mysql.on(donor, "FLUSH LOCAL BINARY LOGS; PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY");
            await mysql.loseVolumes(member);
            await mysql.whole();
            const rows = Number(await mysql.on(member, "SELECT COUNT(*) FROM shop.writes"));
            assert.ok(rows >= mysql.acknowledged.length, `${member} was ready with ${rows} rows`);
            await servicesFollow();
        });
        assert.equal(await mysql.on(member, "SELECT STATE FROM performance_schema.clone_status"), "Completed");
    });

    it("clones a member whose volume is emptied under its running pod", async () => {
        const [member] = await mysql.followers();
        await underLoad(mysql, () => emptyVolumeInPlace(mysql, member, "mysql"));
    });

    it("takes a lagging replica out of the replica Service until it has caught up", async () => {
        const [slow, other] = await mysql.followers();
        await underLoad(mysql, async () => {
            const blocked = mysql.on(slow, "LOCK TABLES shop.writes READ; SELECT SLEEP(300)").catch(() => {});
            await waitFor("the replica to leave", 30, async () => String(await mysql.behind("replicas")) === other);
            await mysql.says(slow, /lagging/);
            const holder = await mysql.on(
                slow,
                "SELECT ID FROM performance_schema.processlist WHERE INFO = 'SELECT SLEEP(300)'",
            );
            await mysql.on(slow, `KILL ${holder}`);
            await blocked;
            await servicesFollow();
        });
    });

    it("keeps serving with the API server down, even when an agent restarts", async () => {
        const primary = await find(await mysql.leader());
        await underLoad(mysql, async (writer) => {
            await during(stopApiServer, async () => {
                killContainer(primary, "agent");
                for (let round = 0; round < 20; round++) await writer.advances(10);
            });
            await servicesFollow();
        });
    });

    it("takes no write on a minority, and after a full stop waits for the member with the most transactions", async () => {
        const primary = await mysql.leader();
        const [first, second] = await mysql.followers();
        await underLoad(mysql, async (writer) => {
            const release = await withholdPods(s, [first, second, primary]);
            await mysql.delete(first);
            await writer.advances();
            const slow = assert.rejects(
                client.query("INSERT INTO writes (id) SELECT -3 + SLEEP(100)"),
                /Lost connection/,
            );
            await waitFor("the statement to run", 20, async () =>
                /SLEEP\(100/.test(await mysql.on(primary, "SHOW PROCESSLIST")),
            );
            await mysql.delete(second);
            await slow;
            await mysql.says(primary, /read-only until/);
            await assert.rejects(mysql.on(primary, "INSERT INTO shop.writes (id) VALUES (-2)"), /read-only/);
            await mysql.delete(primary);
            await release();
            await servicesFollow();
        });
        assert.equal(await mysql.on(primary, "SELECT COUNT(*) FROM shop.writes WHERE id < 0"), "0");
        assert.doesNotMatch((await mysql.events("GroupStarted")).at(-1), new RegExp(first));
    });

    it("comes back, one member at a time, when every mysqld is killed at once", async () => {
        const pods = await Promise.all((await mysql.names()).map(find));
        const starts = (await mysql.events("GroupStarted")).length;
        await underLoad(mysql, async () => {
            for (const pod of pods) killContainer(pod, "mysql");
            await waitFor(
                "the group to be started again",
                150,
                async () => (await mysql.events("GroupStarted")).length === starts + 1,
            );
            await servicesFollow();
        });
        // Joins that overlap can break each other off, and leave a group that agrees on nothing.
        const joins = await Promise.all((await mysql.followers()).map((member) => mysql.lastJoin(member)));
        const [first, second] = joins.toSorted((a, b) => a.began - b.began);
        assert.ok(first.ended <= second.began, `the joins overlap: ${JSON.stringify(joins)}`);
    });

    it("shows no diff after all that", () => project.expectNoDiff());

    it("waits for a missing member after a full stop, says so, and goes on without it only when asked", async () => {
        const release = await withholdPods(s, ["shop-mysql-2"]);
        await mysql.delete(...(await mysql.names()));
        await mysql.says("shop-mysql-0", /waits for shop-mysql-2 or for triggers\.recover/);

        // An update ends only when every member serves, and Kubernetes still refuses this one's pod.
        project.component("MysqlCluster", "shop", { ...args, triggers: { recover: "once" } });
        assert.match(await project.failingUp(), /shop-mysql-2: its pod is refused/);
        await mysql.says(await mysql.leader(), /^primary$/);
        await underLoad(mysql, () => mysql.whole(2));
        await release();
        await project.up();
        await mysql.verify(mysql.acknowledged);
        assert.equal((await mysql.events("Recovering")).length, 1);
        assert.match((await mysql.events("DataSetAside")).at(-1), /shop-mysql-2 starts empty/);
    });
});
