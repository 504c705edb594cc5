// One mysqld, without Group Replication.
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import { buildStep, cacheEntry } from "../../../sandbox/support/cache";
import { runSteps } from "../../../sandbox/support/progress";
import { run } from "../../../sandbox/support/run";
import { installCondaPackages } from "../../../sandbox/tools/conda";
import { freePort, loopback, type Servers } from "./servers";

/** As in the sandbox's images, so that nothing more is downloaded. */
export const mysqlReleases = ["8.4.2", "9.6.0"];

/** The folder of a release's programs. */
export async function installedMysql(release = mysqlReleases[0]) {
    const packages = [`mysql-server=${release}`, `mysql-client=${release}`];
    const entry = cacheEntry("mysqld", packages);
    const install = (folder: string) => installCondaPackages(packages, join(folder, "conda"), join(entry, "conda"));
    await runSteps([buildStep(`installing mysqld ${release}`, entry, install)]);
    return join(entry, "conda", "bin");
}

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
        login: { host: loopback, port, user: "root", password: "" },
        /** Creates a database, and returns what a user's Secret would hold. */
        async addDatabase(database: string) {
            await sql(`CREATE DATABASE ${database}`);
            return { host: loopback, port: String(port), username: "root", password: "", database };
        },
    };
}
