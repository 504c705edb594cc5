import assert from "node:assert/strict";
import { fillVolume } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { withholdPods } from "./support/faults";
import { resumesInTime } from "./support/lasting";
import { Mysql, shop } from "./support/mysql";
import { holdIdle } from "./support/mysql-connections";
import { scenario } from "./support/scenario";

const mebibyte = 2 ** 20;

scenario("mysql-space", "MySQL on volumes of 1Gi", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");

    /** Rewrites 4 MB of rows, which logs twice that each time. */
    async function churn(megabytes: number) {
        const update = "UPDATE shop.busy SET content = REVERSE(content);";
        await mysql.on(await mysql.leader(), update.repeat(megabytes / 8));
    }

    async function logBytes(member: string) {
        const logs = (await mysql.on(member, "SHOW BINARY LOGS")).split("\n");
        return logs.reduce((sum, line) => sum + Number(line.split("\t")[1]), 0);
    }

    /** A burst leaves undo logs that may take a fifth of the volume, the more the faster the machine. */
    async function truncateUndoLogs(member: string) {
        const set = (size: string, frequency: string) =>
            mysql.on(
                member,
                `SET GLOBAL innodb_max_undo_log_size = ${size}, GLOBAL innodb_purge_rseg_truncate_frequency = ${frequency}`,
            );
        const sum = "SELECT SUM(FILE_SIZE) FROM information_schema.INNODB_TABLESPACES WHERE SPACE_TYPE = 'Undo'";
        await set(`${16 * mebibyte}`, "1");
        await waitFor(`${member} to truncate`, 30, async () => Number(await mysql.on(member, sum)) <= 32 * mebibyte);
        await set("DEFAULT", "DEFAULT");
    }

    it("starts", async () => {
        // The volumes are in memory, and count towards the pod's limit.
        const resources = { requests: { cpu: "50m", memory: "1Gi" } };
        const storage = { className: "sized", size: "1Gi" };
        await project.component("MysqlCluster", "shop", { namespace: s.namespace, ...shop, resources, storage }).up();
        await mysql.on(
            await mysql.leader(),
            `CREATE TABLE shop.busy (id INT PRIMARY KEY, content VARBINARY(4096));
            INSERT INTO shop.busy WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 1000)
            SELECT id, REPEAT(RANDOM_BYTES(16), 250) FROM n`,
        );
    });

    it("logs more than a volume holds, and keeps a quarter of that", async () => {
        const before = await mysql.incarnations();
        await resumesInTime(mysql, () => churn(1040));
        for (const member of await mysql.names()) {
            await waitFor(`${member} to purge`, 20, async () => (await logBytes(member)) <= 256 * mebibyte);
            assert.ok((await logBytes(member)) > 200 * mebibyte, `${member} has purged too much`);
        }
        assert.deepEqual(await mysql.incarnations(), before);
        assert.deepEqual([await mysql.events("LeftGroup"), await mysql.events("LogsPurgedEarly")], [[], []]);
    });

    it("keeps the logs that an absent member needs while there is room", async () => {
        // InnoDB truncates only while it has transactions to purge.
        await resumesInTime(mysql, async () => {
            await Promise.all((await mysql.names()).map(truncateUndoLogs));
        });
        const [absent] = await mysql.followers();
        const release = await withholdPods(s, [absent]);
        await resumesInTime(mysql, async () => {
            await mysql.delete(absent);
            await churn(200);
            assert.ok((await logBytes(await mysql.leader())) > 400 * mebibyte);
            await release();
            await mysql.whole();
        });
        assert.deepEqual([await mysql.events("Cloning"), await mysql.events("LogsPurgedEarly")], [[], []]);
    });

    it("purges them when room runs out and says so, and the member clones a peer before it joins", async () => {
        const [absent] = await mysql.followers();
        const release = await withholdPods(s, [absent]);
        await resumesInTime(mysql, async () => {
            await mysql.delete(absent);
            await churn(640);
            assert.match((await mysql.events("LogsPurgedEarly")).join(), new RegExp(`that ${absent} may still need`));
            await release();
            await mysql.whole();
        });
        assert.match((await mysql.events("Cloning")).join(), new RegExp(`${absent} is cloning`));
        assert.doesNotMatch(await s.kubectl.run(["logs", absent, "-c", "agent"]), /cannot clone/);
    });

    it("ends a replica's lock before its relay logs fill the volume", async () => {
        const [stuck] = await mysql.followers();
        await resumesInTime(mysql, async () => {
            const lock = await holdIdle(mysql, stuck, "FLUSH TABLES WITH READ LOCK");
            await churn(160);
            assert.ok(await lock.isOpen());
            await churn(160);
            await waitFor("the lock to be ended", 20, async () => !(await lock.isOpen()));
        });
        assert.match((await mysql.events("LocksEnded")).join(), /its volume is filling/);
        assert.deepEqual(await mysql.events("LeftGroup"), []);
    });

    it("replaces a primary whose volume stays full, which rejoins once it has room", async () => {
        const old = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            // With no logs left to purge, the member cannot make room by itself.
            await mysql.on(old, "FLUSH LOCAL BINARY LOGS; PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY");
            const free = await fillVolume(s.namespace, `data-${old}`);
            await mysql.leader(old);
            await writer.advances();
            await mysql.says(old, /its volume is full|waiting for mysqld/);
            await free();
            await mysql.whole();
        });
    });
});
