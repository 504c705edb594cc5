// One mysqld, without Group Replication.
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import { buildStep, cacheEntry } from "../../../sandbox/support/cache";
import { runSteps } from "../../../sandbox/support/progress";
import { run } from "../../../sandbox/support/run";
import { installCondaPackages } from "../../../sandbox/tools/conda";
import { freePort, loopback, type Servers } from "./servers";

/** As in the sandbox's image, so that nothing more is downloaded. */
const packages = ["mysql-server=8.4.2"];

async function installedMysqld() {
    const entry = cacheEntry("mysqld", packages);
    const install = (folder: string) => installCondaPackages(packages, join(folder, "conda"), join(entry, "conda"));
    await runSteps([buildStep("installing mysqld", entry, install)]);
    return join(entry, "conda", "bin", "mysqld");
}

export async function startMysql(servers: Servers) {
    const [mysqld, port] = [await installedMysqld(), await freePort()];
    const common = ["--no-defaults", "--user=root", `--datadir=${join(servers.folder, "mysql")}`];
    await run([mysqld, ...common, "--initialize-insecure"]);
    const listening = [`--bind-address=${loopback}`, `--port=${port}`, "--socket=mysqld.sock", "--mysqlx=OFF"];
    const sql = async (text: string) => {
        const options = { host: loopback, port, user: "root", multipleStatements: true, rowsAsArray: true };
        const connection = await createConnection(options);
        return (await connection.query(text).finally(() => connection.end()))[0];
    };
    await servers.start(mysqld, [...common, ...listening], () => sql("DO 1"));
    return {
        sql,
        /** Creates a database, and returns what a user's Secret would hold. */
        async addDatabase(database: string) {
            await sql(`CREATE DATABASE ${database}`);
            return { host: loopback, port: String(port), username: "root", password: "", database };
        },
    };
}
