// The Job's own restore code with a real mysqld on the loopback, and an archive in memory from a second one.
import { appendFileSync, createWriteStream, mkdtempSync, readFileSync, truncateSync } from "node:fs";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { systemClock } from "../../../agent/adapters/clock";
import { localDisk } from "../../../agent/adapters/disk";
import { openSession } from "../../../agent/adapters/mysql/session";
import { startProgram } from "../../../agent/adapters/programs";
import { folderSink, packFolder } from "../../../agent/adapters/tar";
import { backupFolderOf, type Manifest } from "../../../agent/backup/catalog";
import { putJson } from "../../../agent/backup/manifests";
import { putObject } from "../../../agent/backup/objects";
import { Progress } from "../../../agent/backup/progress";
import { segmentStem } from "../../../agent/engines/mysql/backup/binlog-catalog";
import { compact } from "../../../agent/engines/mysql/gtids";
import { installedMysql } from "../../../sandbox/tools/mysql";
import { startMysql } from "../../chaos/loopback/mysql";
import { freePort, loopback, type Servers } from "../../chaos/loopback/servers";
import { aBackup, MemoryStore } from "../../unit/support/archive";

const logs = "binlogs/first/";

export class Archived {
    readonly repository = { store: new MemoryStore(), compression: "gzip" } as const;
    private readonly run = { first: 0, end: 0, before: "", after: "", through: "" };

    constructor(
        private readonly servers: Servers,
        private readonly release: string,
        readonly source: Awaited<ReturnType<typeof startMysql>>,
    ) {}

    static async start(servers: Servers, release: string) {
        const plugins = "--plugin-load-add=mysql_clone.so;group_replication.so";
        const options = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON", plugins, "--innodb-flush-method=nosync"];
        return new Archived(servers, release, await startMysql(servers, release, options));
    }

    async executed() {
        return compact((await this.source.sql("SELECT @@gtid_executed"))[0][0]);
    }

    /** `alter` may change the data before it is stored. */
    async backUp(alter?: (directory: string) => void): Promise<Manifest> {
        const [id, startedAt] = [randomUUID(), new Date().toISOString()];
        const directory = join(this.servers.folder, id);
        await this.source.sql(`CLONE LOCAL DATA DIRECTORY = '${directory}'`);
        alter?.(directory);
        const [position, finishedAt] = [await this.executed(), new Date().toISOString()];
        const data = await putObject(this.repository, backupFolderOf("", id), "data.tar", packFolder(directory));
        localDisk.remove(directory);
        return aBackup(id, { version: this.release, position, startedAt, finishedAt, data });
    }

    /** Stores the present binary log as a segment. */
    async ship() {
        const { run, repository, source } = this;
        const [[file]] = (await source.sql("SHOW BINARY LOG STATUS")) as string[][];
        await source.sql("FLUSH BINARY LOGS");
        const stem = segmentStem(run.end++);
        const data = await putObject(repository, logs, `${stem}-x.binlog`, [
            readFileSync(join(source.directory, file)),
        ]);
        const segment = { format: 1, before: run.after, after: await this.executed(), data };
        await putJson(repository.store, `${logs}${stem}.json`, segment);
        Object.assign(run, { after: segment.after, through: new Date(Date.now() + 3_600_000).toISOString() });
        await putJson(repository.store, `${logs}head.json`, { format: 1, runs: [run] });
    }

    /** What a Job works with. `options` are added to those of its scratch server. */
    async job(options = "") {
        const { work, open } = await loopbackJob(this.servers, this.release, options);
        return { work: Object.assign(work, { repository: this.repository, clusterFolder: "" }), open };
    }
}

/** A Job's context, whose scratch server listens on the loopback. `options` are added to that server's. */
export async function loopbackJob(servers: Servers, release: string, options = "") {
    const [programs, port] = [await installedMysql(release), await freePort()];
    const directory = mkdtempSync(join(servers.folder, "scratch-"));
    // The agent takes an account of this name for the server's own, and leaves it alone.
    const login = { host: loopback, port, user: "mysql.job", password: "" };
    const account = `CREATE USER IF NOT EXISTS '${login.user}';\nGRANT ALL ON *.* TO '${login.user}' WITH GRANT OPTION;`;
    const start = (name: string, args: string[]) => {
        if (name === "sh") return startProgram("true", []);
        const file = join(directory, "scratch.cnf");
        if (name === "mysqld") {
            appendFileSync(join(directory, "startup.sql"), `${account}\n`);
            const own = `user=root\nport=${port}\nsocket=mysqld.sock\nloose_mysqlx_port=${port + 2000}\ninnodb_flush_method=nosync`;
            appendFileSync(file, `${own}\nauto_generate_certs=ON\n${options}\n`);
        }
        return startProgram(join(programs, name), args);
    };
    const context = {
        ...{ clock: systemClock, disk: localDisk, log() {}, randomUuid: randomUUID, startProgram: start },
        ...{ folderSink, fileSink: (path: string) => createWriteStream(path), truncate: truncateSync },
    };
    const empty = () => (localDisk.remove(directory), localDisk.makeDirectory(directory));
    const work: any = {
        context,
        spec: { version: release.slice(0, 3), settings: {} },
        scratch: { directory, require() {}, empty, filledBy: (_: string, fill: () => unknown) => fill() },
        progress: new Progress(systemClock, () => undefined),
    };
    return { work, login, open: () => openSession(login) };
}
