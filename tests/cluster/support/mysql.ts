import assert from "node:assert/strict";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { Members } from "../../../sandbox/clients/members";
import type { Manner } from "../../../sandbox/load/loop";
import { Writer } from "../../../sandbox/load/writer";
import { assertHolds } from "./load";

/** Small enough for five members, or several clusters, on the sandbox. */
export const smallMysql = { resources: { requests: { cpu: "50m" }, limits: { memory: "1Gi" } } };

export const shop = { databases: ["shop"], users: { app: { databases: ["shop"] } } };

/** A MysqlCluster that has the user `app` and the database `shop`. */
export class Mysql extends Members {
    acknowledged: number[] = [];

    constructor(kubectl: Kubectl, name: string) {
        super(kubectl, `${name}-mysql`);
    }

    /** On one member, as the manual tells an operator to. */
    async on(member: string, sql: string) {
        const client = [
            "mysql",
            "-u",
            "quorate_agent",
            "--default-character-set=utf8mb4",
            "--batch",
            "--raw",
            "--skip-column-names",
        ];
        return (await this.kubectl.exec(member, client, sql)).trim();
    }

    /** The pods that a Service sends clients to. */
    async behind(service: "master" | "replicas") {
        const slices = await this.kubectl.list<any>(
            "endpointslices",
            `kubernetes.io/service-name=${this.cluster}-${service}`,
        );
        const endpoints = slices.flatMap((slice) => slice.endpoints ?? []).filter(({ conditions }) => conditions.ready);
        return endpoints.map(({ targetRef }) => targetRef.name).sort();
    }

    /** When the member last started Group Replication, by mysqld's own log. */
    async lastJoin(member: string) {
        const lines = (await this.kubectl.run(["logs", member])).split("\n");
        const timeOf = (text: string) => Date.parse(lines.findLast((line) => line.includes(text))!.split(" ")[0]);
        return {
            began: timeOf("'group_replication' is starting"),
            ended: timeOf("'group_replication' has been started"),
        };
    }

    async startWriter(manner?: Manner) {
        return Writer.mysql(await this.kubectl.secret(`${this.cluster}-user-app`), manner);
    }

    /** Once the member has caught up with the primary. */
    async stored(member: string) {
        const executed = (await this.on(await this.leader(), "SELECT @@gtid_executed")).replaceAll("\n", "");
        assert.equal(
            await this.on(member, `SELECT WAIT_FOR_EXECUTED_GTID_SET('${executed}', 60)`),
            "0",
            `${member} does not catch up`,
        );
        return (await this.on(member, "SELECT id FROM shop.writes")).split("\n");
    }

    async verify(acknowledged: number[]) {
        const checksums = new Set();
        for (const member of await this.names()) {
            assertHolds(member, await this.stored(member), acknowledged);
            const foreign = `SELECT GTID_SUBTRACT(@@gtid_executed, CONCAT(@@group_replication_group_name, ':1-999999999'))`;
            const [checksum, outside = ""] = (await this.on(member, `CHECKSUM TABLE shop.writes; ${foreign}`)).split(
                "\n",
            );
            assert.equal(outside, "", `${member} has transactions from outside the group`);
            checksums.add(checksum);
        }
        assert.equal(checksums.size, 1, `the members' rows differ: ${[...checksums]}`);
    }
}
