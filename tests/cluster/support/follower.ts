// Checks of a MysqlCluster that has, or has had, replicateFrom.
import assert from "node:assert/strict";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { assertHolds } from "./load";
import type { Mysql } from "./mysql";

export const sourcePrivileges = [
    "SELECT",
    "SHOW VIEW",
    "TRIGGER",
    "EVENT",
    "REPLICATION SLAVE",
    "REPLICATION CLIENT",
    "LOCK TABLES",
];

export const putSecret = (kubectl: Kubectl, name: string, stringData: Record<string, string>) =>
    kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData });

export const executedOf = async (mysql: Mysql) =>
    (await mysql.on(await mysql.leader(), "SELECT @@gtid_executed")).replaceAll("\n", "");

/** Fails unless each member gets all that the source has now, and has nothing that the source lacks. */
export async function assertFollows(mysql: Mysql, sourceExecuted: () => Promise<string>) {
    const wanted = await sourceExecuted();
    for (const member of await mysql.names()) {
        const waited = await mysql.on(member, `SELECT WAIT_FOR_EXECUTED_GTID_SET('${wanted}', 90)`);
        assert.equal(waited, "0", `${member} does not catch up with the source`);
        const own = (await mysql.on(member, "SELECT @@gtid_executed")).replaceAll("\n", "");
        const extra = await mysql.on(member, `SELECT GTID_SUBTRACT('${own}', '${await sourceExecuted()}')`);
        assert.equal(extra, "", `${member} has transactions that the source lacks`);
    }
}

export async function assertAllHold(mysql: Mysql, acknowledged: number[]) {
    for (const member of await mysql.names()) assertHolds(member, await mysql.stored(member), acknowledged);
}
