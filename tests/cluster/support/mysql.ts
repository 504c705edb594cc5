import assert from "node:assert/strict";
import { Backups } from "../../../sandbox/clients/backups";
import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { Members } from "../../../sandbox/clients/members";
import type { Manner } from "../../../sandbox/load/loop";
import { Writer } from "../../../sandbox/load/writer";
import { waitFor } from "../../../sandbox/support/wait";
import { assertHolds } from "./load";
import { inSandbox } from "./scenario";

/** Small enough for five members, or several clusters, on the sandbox. */
export const smallMysql = { resources: { requests: { cpu: "50m" }, limits: { memory: "1Gi" } } };

export const shop = { databases: ["shop"], users: { app: { databases: ["shop"] } } };

/** A MysqlCluster that has the user `app` and the database `shop`. */
export class Mysql extends Members {
    acknowledged: number[] = [];
    /** How its writers write, unless one is told otherwise. */
    manner?: Manner;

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

    /** When the member last began to join its group, and when it was in that, by mysqld's own log. */
    async lastJoin(member: string) {
        const lines = (await this.kubectl.run(["logs", member])).split("\n");
        const timeOf = (text: string) => Date.parse(lines.findLast((line) => line.includes(text))!.split(" ")[0]);
        return {
            began: timeOf("'group_replication' is starting"),
            ended: timeOf("This server was declared online"),
        };
    }

    /** When the certificate expires that the member shows its clients now. */
    async servedExpiry(member: string) {
        return Date.parse((await this.on(member, "SHOW GLOBAL STATUS LIKE 'Ssl_server_not_after'")).split("\t")[1]);
    }

    /** Waits until the archive has all that was written so far. */
    async logsShipped(seconds = 60) {
        const [now, backups] = [new Date().toISOString(), new Backups(this.kubectl, this.cluster)];
        await waitFor("the logs to be shipped", seconds, async () => (await backups.status()).logsThrough > now);
    }

    async startWriter(manner = this.manner) {
        return Writer.mysql(
            await this.kubectl.secret(`${this.cluster}-user-app`),
            manner,
            inSandbox ? undefined : this.kubectl,
        );
    }

    /** One of the sidecar's metrics, or undefined if the member has none of that name. */
    async metric(member: string, name: string) {
        const script = `fetch("http://127.0.0.1:9125/metrics").then((reply) => reply.text()).then(console.log)`;
        const text = await this.kubectl.run(["exec", member, "-c", "agent", "--", "node", "-e", script]);
        const value = new RegExp(`^${name} (\\S+)$`, "m").exec(text)?.[1];
        return value === undefined ? undefined : Number(value);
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

    async verify(acknowledged: number[], lost?: string) {
        const checksums = new Set();
        for (const member of (await this.names()).filter((name) => name !== lost)) {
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
