// A mysqld of the Job's own, which no client can reach.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Workshop } from "../../archive/archiver";
import { Program } from "../../archive/toolbox";
import { type MysqlDescription, paths } from "../../description";
import { replaceFile } from "../../files";
import { becomes } from "../../timing";
import { agentAccountStatements, initializeOptions, optionFile, plugins, shapingSettings } from "../config";
import { Session } from "../session";

export type Work = Workshop<MysqlDescription>;

/** Copying and replaying take as long as the data is large. The Job's own deadline still applies. */
export const unhurriedMs = 7 * 86_400_000;

export const dataIn = ({ scratch }: Work): string => join(scratch, "data");
/** What the relay logs' names, and their index's, begin with. */
export const relayStem = ({ scratch }: Work): string => join(scratch, "relay");

function mysqld({ scratch }: Work, options: string): Program {
    const file = join(scratch, "scratch.cnf");
    replaceFile(file, options);
    return new Program("mysqld", [`--defaults-file=${file}`]);
}

export async function initialize(work: Work): Promise<void> {
    await mysqld(work, `${initializeOptions(dataIn(work), work.description.settings, true)}tmpdir=${work.scratch}\n`)
        .ended;
}

function start(work: Work): Program {
    const { scratch, description } = work;
    const startup = join(scratch, "startup.sql");
    replaceFile(startup, ["SET SESSION sql_mode = ''", ...agentAccountStatements].map((line) => `${line};\n`).join(""));
    const options = optionFile({
        // A donor refuses a recipient that lacks one of its plugins.
        plugin_load_add: plugins,
        ...shapingSettings(description.settings),
        datadir: dataIn(work),
        tmpdir: scratch,
        socket: paths.mysqlSocket,
        pid_file: join(scratch, "mysqld.pid"),
        init_file: startup,
        bind_address: "127.0.0.1",
        skip_name_resolve: "ON",
        mysqlx: "OFF",
        auto_generate_certs: "OFF",
        secure_file_priv: "NULL",
        persisted_globals_load: "OFF",
        event_scheduler: "DISABLED",
        group_replication_start_on_boot: "OFF",
        // Above every member's, since a server skips the events that carry its own id.
        server_id: 2 ** 32 - 1,
        gtid_mode: "ON",
        enforce_gtid_consistency: "ON",
        relay_log: relayStem(work),
        relay_log_purge: "OFF",
        skip_replica_start: "ON",
        replica_parallel_workers: 1,
        max_allowed_packet: "1G",
        innodb_buffer_pool_size: "256M",
        // A crash only means starting again.
        innodb_flush_log_at_trx_commit: 0,
        innodb_doublewrite: "OFF",
    });
    return mysqld(work, `${options}skip_log_bin\n`);
}

/** Starts the server, lets `use` at it, and shuts it down cleanly. */
export async function withServer<T>(work: Work, use: (session: Session) => Promise<T>): Promise<T> {
    const server = start(work);
    const session = new Session();
    try {
        const answers = (): Promise<boolean> => session.query("SELECT 1").then(Boolean, () => false);
        await becomes(async () => !server.running || (await answers()), unhurriedMs);
        if (!server.running) await server.ended;
        return await use(session);
    } finally {
        session.close();
        await server.stop();
        // The identity of the scratch server, which no member may take.
        rmSync(join(dataIn(work), "auto.cnf"), { force: true });
    }
}
