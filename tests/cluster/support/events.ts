// Scheduled events that leave a row, with the member's name, for each run.
import assert from "node:assert/strict";
import { waitFor } from "../../../sandbox/support/wait";
import type { Mysql } from "./mysql";

export const runsTable = "CREATE TABLE shop.runs (id SERIAL PRIMARY KEY, event TEXT, member TEXT, who TEXT);";

export const eventNamed = (name: string, schedule = "EVERY 1 SECOND", definer = "") =>
    `CREATE ${definer} EVENT shop.${name} ON SCHEDULE ${schedule} DO INSERT INTO shop.runs VALUES (NULL, '${name}', @@hostname, CURRENT_USER());`;

/** Twice, as the manual says: mysqld's scheduler undoes the first if the event falls due while that commits. */
export const disableEvent = (name: string) => `ALTER EVENT shop.${name} DISABLE;`.repeat(2);

/** Fails unless just those events run from now on, on the primary and as `app`. */
export async function assertRunning(mysql: Mysql, events: string[]) {
    const primary = await mysql.leader();
    const since = await mysql.on(primary, "SELECT COALESCE(MAX(id), 0) FROM shop.runs");
    const recent = `FROM shop.runs WHERE id > ${since}`;
    for (const event of events) {
        const count = async () => Number(await mysql.on(primary, `SELECT COUNT(*) ${recent} AND event = '${event}'`));
        await waitFor(`${event} to run`, 40, async () => (await count()) >= 3);
    }
    assert.equal(
        await mysql.on(primary, `SELECT DISTINCT event, member, who ${recent} ORDER BY 1`),
        events.map((event) => `${event}\t${primary}\tapp@%`).join("\n"),
    );
}

async function assertNoErrant(mysql: Mysql) {
    for (const member of await mysql.names()) {
        const own = "SELECT @@gtid_executed LIKE CONCAT('%', @@server_uuid, '%')";
        assert.equal(await mysql.on(member, own), "0", `${member} has a transaction of its own`);
    }
}

export async function assertTimeZones(mysql: Mysql) {
    for (const member of await mysql.names()) {
        const summer = "SELECT CONVERT_TZ('2030-07-01 12:00', 'UTC', 'Europe/Berlin')";
        assert.equal(await mysql.on(member, summer), "2030-07-01 14:00:00", member);
    }
    await assertNoErrant(mysql);
}
