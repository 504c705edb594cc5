// A mysqld of the Job's own, which no client can reach.
import { join } from "node:path";
import type { BackupContext } from "../../../backup/engine-backup";
import type { Program } from "../../../backup/ports";
import { mysqlPaths, type MysqlSpec } from "../../../contract/mysql";
import { waitUntil } from "../../../core/timing";
import { agentAccountStatements, initializeOptions, optionFile, plugins, settingsFixedAtCreation } from "../config";
import { type OpenSession, type Session, unlimitedMs } from "../port";

export type MysqlBackupContext = BackupContext<MysqlSpec>;

export const dataIn = ({ scratch }: MysqlBackupContext): string => join(scratch, "data");
/** What the relay logs' names, and their index's, begin with. */
export const relayStem = ({ scratch }: MysqlBackupContext): string => join(scratch, "relay");

function mysqld({ context, scratch }: MysqlBackupContext, options: string): Program {
    const file = join(scratch, "scratch.cnf");
    context.disk.replace(file, options);
    return context.startProgram("mysqld", [`--defaults-file=${file}`]);
}

export async function initialize(work: MysqlBackupContext): Promise<void> {
    await mysqld(work, `${initializeOptions(dataIn(work), work.spec.settings, true)}tmpdir=${work.scratch}\n`).ended;
}

function start(work: MysqlBackupContext): Program {
    const { context, scratch, spec } = work;
    const startup = join(scratch, "startup.sql");
    context.disk.replace(
        startup,
        ["SET SESSION sql_mode = ''", ...agentAccountStatements].map((line) => `${line};\n`).join(""),
    );
    const options = optionFile({
        // A donor refuses a recipient that lacks one of its plugins.
        plugin_load_add: plugins,
        ...settingsFixedAtCreation(spec.settings),
        datadir: dataIn(work),
        tmpdir: scratch,
        socket: mysqlPaths.socket,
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
        // The id is above every member's, since a server skips the events that carry its own id.
        server_id: 2 ** 32 - 1,
        gtid_mode: "ON",
        enforce_gtid_consistency: "ON",
        relay_log: relayStem(work),
        relay_log_purge: "OFF",
        skip_replica_start: "ON",
        replica_parallel_workers: 1,
        max_allowed_packet: "1G",
        innodb_buffer_pool_size: "256M",
        // Durability is not needed, since a crash only means starting again.
        innodb_flush_log_at_trx_commit: 0,
        innodb_doublewrite: "OFF",
    });
    return mysqld(work, `${options}skip_log_bin\n`);
}

/** Starts the server, gives `use` a session, and shuts it down cleanly. */
export async function withServer<T>(
    work: MysqlBackupContext,
    openSession: OpenSession,
    use: (session: Session) => Promise<T>,
): Promise<T> {
    const server = start(work);
    const session = openSession();
    try {
        const answers = (): Promise<boolean> => session.query("SELECT 1").then(Boolean, () => false);
        await waitUntil(work.context.clock, async () => !server.running || (await answers()), unlimitedMs);
        if (!server.running) await server.ended;
        return await use(session);
    } finally {
        session.close();
        await server.stop();
        // auto.cnf holds the scratch server's UUID, which no member may take.
        work.context.disk.remove(join(dataIn(work), "auto.cnf"));
    }
}
