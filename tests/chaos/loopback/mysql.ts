// One mysqld, without Group Replication.
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import { run } from "../../../sandbox/support/run";
import { installedMysql } from "../../../sandbox/tools/mysql";
import { freePort, loopback, type Servers } from "./servers";

export async function startMysql(servers: Servers, release?: string, options: string[] = []) {
    const [mysqld, port] = [join(await installedMysql(release), "mysqld"), await freePort()];
    const common = ["--no-defaults", "--user=root", `--datadir=${join(servers.folder, `mysql-${port}`)}`];
    await run([mysqld, ...common, "--initialize-insecure"]);
    const listening = [`--bind-address=${loopback}`, `--port=${port}`, "--socket=mysqld.sock", "--mysqlx=OFF"];
    const sql = async (text: string) => {
        const options = { host: loopback, port, user: "root", multipleStatements: true, rowsAsArray: true };
        const connection = await createConnection(options);
        return (await connection.query(text).finally(() => connection.end()))[0];
    };
    await servers.start(mysqld, [...common, ...listening, ...options], () => sql("DO 1"));
    return {
        sql,
        directory: join(servers.folder, `mysql-${port}`),
        login: { host: loopback, port, user: "root", password: "" },
        /** Creates a database, and returns what a user's Secret would hold. */
        async addDatabase(database: string) {
            await sql(`CREATE DATABASE ${database}`);
            return { host: loopback, port: String(port), username: "root", password: "", database };
        },
    };
}
