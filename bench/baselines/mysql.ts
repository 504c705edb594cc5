import { randomUUID } from "node:crypto";
import { IMAGES } from "../../sandbox";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { waitFor } from "../../sandbox/support/wait";
import { applyPlain, type Plain, plainCluster, plainHost, plainMembers } from "./plain";

/** Group Replication with TLS and no agent, set up by script. Nothing moves a Service to its primary. */
export class PlainMysql {
    constructor(private readonly kubectl: Kubectl) {}

    async deploy(): Promise<void> {
        await applyPlain(this.kubectl, await this.manifests());
        await this.setUp();
    }

    manifests(): Promise<Plain> {
        const { kubectl } = this;
        const address = (member: string): string => `${plainHost(kubectl, member)}:3306`;
        const group = [
            ...[
                `group-name=${randomUUID()}`,
                "start-on-boot=OFF",
                "communication-stack=MYSQL",
                "member-expel-timeout=0",
            ],
            ...[`local-address=${address("$(POD)")}`, `group-seeds=${plainMembers.map(address).join(",")}`],
            ...["ssl-mode=REQUIRED", "recovery-use-ssl=ON", "autorejoin-tries=0"],
        ];
        const command = [
            ...[
                "mysqld",
                "--no-defaults",
                "--datadir=/data/mysql",
                "--socket=/data/socket",
                "--mysqlx=0",
                "--skip-name-resolve",
            ],
            ...[
                "--secure-file-priv=NULL",
                "--character-set-server=utf8mb4",
                "--ssl-ca=/tls/ca",
                "--ssl-cert=/tls/cert",
                "--ssl-key=/tls/key",
                "--server-id=1$(INDEX)",
            ],
            ...["--gtid-mode=ON", "--enforce-gtid-consistency=ON", `--report-host=${plainHost(kubectl, "$(POD)")}`],
            ...["--plugin-load-add=group_replication.so", ...group.map((option) => `--group-replication-${option}`)],
        ];
        const initialize = [
            "bash",
            "-c",
            "[ -d /data/mysql ] || mysqld --no-defaults --initialize-insecure --datadir=/data/mysql",
        ];
        return plainCluster(
            kubectl,
            3306,
            { image: IMAGES.mysql84, command, readinessProbe: { tcpSocket: { port: 3306 }, periodSeconds: 1 } },
            initialize,
        );
    }

    async setUp(): Promise<void> {
        for (const member of plainMembers)
            await this.on(
                member,
                "SET sql_log_bin = OFF; CREATE USER copier IDENTIFIED BY 'copier'; GRANT ALL ON *.* TO copier",
            );
        await this.on(
            "plain-0",
            `SET GLOBAL group_replication_bootstrap_group = ON; ${start}; SET GLOBAL group_replication_bootstrap_group = OFF`,
        );
        for (const member of plainMembers.slice(1)) await this.join(member);
    }

    async on(member: string, sql: string): Promise<string> {
        return (
            await this.kubectl.exec(member, ["mysql", "--no-defaults", "-S", "/data/socket", "-u", "root", "-N"], sql)
        ).trim();
    }

    async join(member: string): Promise<void> {
        await waitFor(`${member} to answer`, 120, async () => (await this.on(member, "STOP GROUP_REPLICATION")) === "");
        await this.on(member, start);
        const state =
            "SELECT MEMBER_STATE FROM performance_schema.replication_group_members WHERE MEMBER_ID = @@server_uuid";
        await waitFor(`${member} to be online`, 120, async () => (await this.on(member, state)) === "ONLINE");
    }

    /** The primary as `witness` sees it, which is not `except`, and when it saw that. */
    async awaitPrimary(witness: string, except = ""): Promise<{ member: string; at: number }> {
        const sql =
            "SELECT SUBSTRING_INDEX(MEMBER_HOST, '.', 1) FROM performance_schema.replication_group_members WHERE MEMBER_ROLE = 'PRIMARY'";
        const loop = `for i in $(seq 1200); do p=$(mysql --no-defaults -S /data/socket -u root -Ne "$1"); [ -n "$p" -a "$p" != "$2" ] && break; sleep 0.05; done; echo $p $(date +%s%3N)`;
        const [member = "", at] = (await this.kubectl.exec(witness, ["bash", "-c", loop, "bash", sql, except]))
            .trim()
            .split(" ");
        return { member, at: Number(at) };
    }
}

const start = "START GROUP_REPLICATION USER = 'copier', PASSWORD = 'copier'";
