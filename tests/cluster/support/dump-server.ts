// A real mysqld on the loopback, into which the agent's own code loads SQL.
import { createConnection } from "mysql2/promise";
import { openScriptSession } from "../../../agent/adapters/mysql/script-session";
import { openSession } from "../../../agent/adapters/mysql/session";
import { mysqlDatabasePrivileges } from "../../../agent/contract/mysql";
import type { Account } from "../../../agent/engines/mysql/accounts";
import { type LoadRequest, loadSql } from "../../../agent/engines/mysql/backup/dump";
import { type Login, withSession } from "../../../agent/engines/mysql/port";
import { account, identifier, isUsersSchema } from "../../../agent/engines/mysql/sql";
import { startMysql } from "../../chaos/loopback/mysql";
import type { Servers } from "../../chaos/loopback/servers";

export const owner = (name: string, ...databases: string[]): Account => ({
    name,
    password: "secret",
    grants: Object.fromEntries(databases.map((database) => [database, mysqlDatabasePrivileges])),
});

export type LoadOptions = Partial<Pick<LoadRequest, "argument" | "database"> & LoadRequest["declared"]>;

export class DumpServer {
    constructor(readonly login: Login) {}

    static async start(servers: Servers, release?: string, more: string[] = []) {
        const options = ["--skip-log-bin", "--character-set-server=utf8mb4", "--event-scheduler=OFF"];
        const fast = ["--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--max-allowed-packet=1G"];
        return new DumpServer((await startMysql(servers, release, [...options, ...fast, ...more])).login);
    }

    readonly open = () => openSession(this.login);

    /** Empties the server first. By default the program has the database `shop` and its user `app`. */
    load(content: Buffer | string, { argument = "restore", database, ...given }: LoadOptions = {}) {
        const declared = { databases: ["shop"], accounts: [owner("app", "shop")], rotation: { owner: "" }, ...given };
        return withSession(this.open, async (session) => {
            await this.empty();
            const files: LoadRequest["files"] = [["dump.sql", [Buffer.from(content)]]];
            return loadSql(session, () => openScriptSession(this.login), { argument, database, declared, files });
        });
    }

    /** The last statement's rows, with a tab between columns and a line for each row. */
    async as(user: string, sql: string) {
        const login = user === "root" ? this.login : { ...this.login, user, password: "secret" };
        const options = {
            multipleStatements: true,
            rowsAsArray: true,
            dateStrings: true,
            charset: "utf8mb4",
            ssl: { rejectUnauthorized: false },
        };
        const connection = await createConnection({ ...login, ...options });
        const [result, fields] = await connection.query(sql).finally(() => connection.end());
        const isSeveral = Array.isArray(fields) && (fields[0] === undefined || Array.isArray(fields[0]));
        const rows = isSeveral ? (result as unknown[]).findLast(Array.isArray) : result;
        return Array.isArray(rows) ? rows.map((row) => row.join("\t")).join("\n") : "";
    }

    private empty() {
        return withSession(this.open, async (session) => {
            await session.query("SET foreign_key_checks = OFF");
            const schemas = `SELECT SCHEMA_NAME AS name FROM information_schema.SCHEMATA WHERE ${isUsersSchema("SCHEMA_NAME")}`;
            for (const { name } of await session.query<any>(schemas))
                await session.query(`DROP DATABASE ${identifier(name)}`);
            const users =
                "SELECT User, Host FROM mysql.user WHERE User NOT LIKE 'mysql.%' AND (User, Host) != ('root', 'localhost')";
            for (const { User, Host } of await session.query<any>(users))
                await session.query(`DROP USER ${account(User, Host)}`);
        });
    }
}
