import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { ImageConfig } from "./archive";
import { addEntrypoint, addGnuBase } from "./bases";
import type { ImageFilesystem, User } from "./filesystem";

const MYSQL: User = { name: "mysql", uid: 999, gid: 999, home: "/var/lib/mysql" };
const CLIENTS = ["mysql", "mysqladmin", "mysqldump", "mysql_tzinfo_to_sql", "my_print_defaults"];
const PLUGIN_DIRECTORY = "/usr/lib64/mysql/plugin";

/** The plugins known to be in the stock image, and the components that the server loads by itself. */
const PLUGINS = /^(auth_socket|group_replication|mysql_clone|semisync_(source|replica)|component_reference_cache)\.so$/;

const MY_CNF = [
    "[mysqld]",
    "host-cache-size=0",
    "skip-name-resolve",
    "datadir=/var/lib/mysql",
    "socket=/var/run/mysqld/mysqld.sock",
    "secure-file-priv=/var/lib/mysql-files",
    "user=mysql",
    "pid-file=/var/run/mysqld/mysqld.pid",
    "[client]",
    "socket=/var/run/mysqld/mysqld.sock",
    "!includedir /etc/mysql/conf.d/",
];

export async function buildMysql(files: ImageFilesystem, version: string): Promise<ImageConfig> {
    const conda = await files.fetchConda([`mysql-server=${version}`, `mysql-client=${version}`], "/usr");
    await addGnuBase(files, "bash");
    await files.user(MYSQL);

    await files.program(join(conda, "bin/mysqld"), "/usr/sbin/mysqld");
    for (const client of CLIENTS) {
        await files.program(join(conda, "bin", client), `/usr/bin/${client}`);
    }
    for (const plugin of (await readdir(join(conda, "lib/plugin"))).filter((name) => PLUGINS.test(name))) {
        await files.program(join(conda, "lib/plugin", plugin), join(PLUGIN_DIRECTORY, plugin));
    }
    // Where this build looks when `plugin_dir` is not set.
    await files.symlink("/usr/lib/plugin", PLUGIN_DIRECTORY);
    await files.copyFolder(join(conda, "share/mysql"), "/usr/share/mysql");
    // Debian's zone files are "fat" like the stock image's. mysql_tzinfo_to_sql cannot read conda-forge's.
    await files.copyFolder("/usr/share/zoneinfo", "/usr/share/zoneinfo");
    // The stock image has this one locale, without which the `mysql` prompt drops what is not ASCII.
    await files.copyFolder("/usr/lib/locale/C.utf8", "/usr/lib/locale/C.utf8");

    await files.file("/etc/my.cnf", MY_CNF);
    await files.directory("/etc/mysql/conf.d");
    await files.directory("/var/lib/mysql", 0o1777, MYSQL);
    await files.directory("/var/run/mysqld", 0o1777, MYSQL);
    await files.directory("/var/lib/mysql-files", 0o750, MYSQL);
    return { Entrypoint: await addEntrypoint(files, "mysqld"), Cmd: ["mysqld"], Volumes: { "/var/lib/mysql": {} } };
}
