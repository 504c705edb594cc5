import assert from "node:assert/strict";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { Members } from "../../../sandbox/clients/members";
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

    async startWriter() {
        return Writer.mysql(await this.kubectl.secret(`${this.cluster}-user-app`));
    }

    async verify(acknowledged: number[]) {
        const primary = await this.leader();
        const executed = (await this.on(primary, "SELECT @@gtid_executed")).replaceAll("\n", "");
        for (const member of await this.names()) {
            assert.equal(await this.on(member, `SELECT WAIT_FOR_EXECUTED_GTID_SET('${executed}', 60)`), "0");
            assertHolds(member, (await this.on(member, "SELECT id FROM shop.writes")).split("\n"), acknowledged);
            const foreign = await this.on(
                member,
                `SELECT GTID_SUBTRACT(@@gtid_executed, CONCAT(@@group_replication_group_name, ':1-999999999'))`,
            );
            assert.equal(foreign, "", `${member} has transactions from outside the group`);
        }
    }
}
