// `npm run mysql-catalog`: asks the real servers for their options and privileges, which a preview checks against.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { plugins } from "../../agent/engines/mysql/config";
import { run } from "../../sandbox/support/run";
import { installedMysql, mysqlReleases } from "../../sandbox/tools/mysql";
import { startMysql } from "../chaos/loopback/mysql";
import { Servers } from "../chaos/loopback/servers";

/** The stock image lacks NDB Cluster, and GRANT takes these three only in other forms. */
const isLeftOut = (name: string) => /^(ndb|USAGE$|PROXY$|GRANT OPTION$)/i.test(name);

async function catalogOf(servers: Servers, release: string) {
    const loading = `--plugin-load-add=${plugins}`;
    const mysqld = join(await installedMysql(release), "mysqld");
    const help = await run([mysqld, "--no-defaults", "--user=root", loading, "--verbose", "--help"]);
    const options = [...help.matchAll(/^ {2}(?:-., )?--([\w-]+)/gm)].map(([, name]) => name.replaceAll("-", "_"));
    const { sql } = await startMysql(servers, release, [loading]);
    const privileges = ((await sql("SHOW PRIVILEGES")) as string[][]).map(([name]) => name.toUpperCase());
    const tidy = (names: string[]) => [...new Set(names)].filter((name) => !isLeftOut(name)).sort();
    return { version: release.split(".", 2).join("."), options: tidy(options), privileges: tidy(privileges) };
}

export async function readCatalogs() {
    const servers = new Servers();
    try {
        const catalogs = [];
        for (const release of mysqlReleases) catalogs.push(await catalogOf(servers, release));
        return catalogs;
    } finally {
        await servers.end();
    }
}

if (require.main === module) {
    const file = join(__dirname, "..", "..", "components", "engines", "mysql", "servers.json");
    void readCatalogs().then((catalogs) => writeFileSync(file, `${JSON.stringify(catalogs, null, 4)}\n`));
}
