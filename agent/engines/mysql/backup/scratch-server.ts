// A mysqld of the Job's own, which no client can reach.
import { join } from "node:path";
import type { BackupContext, ScratchContext } from "../../../backup/engine-backup";
import type { Program } from "../../../backup/ports";
import { mysqlPaths, type MysqlSpec, writeTimeZones } from "../../../contract/mysql";
import { messageOf } from "../../../core/errors";
import { waitUntil } from "../../../core/timing";
import { agentAccountStatements, initializeOptions, optionFile, plugins, settingsFixedAtCreation } from "../config";
import { type OpenSession, type Session, unlimitedMs, withSession } from "../port";
import { hasTimeZones, loadTimeZones } from "../time-zones";

export type MysqlBackupContext = BackupContext<MysqlSpec>;
export type MysqlScratch = ScratchContext<MysqlSpec>;

/** Settings that decide what a statement stores, such as a full-text index, a grant or a routine's SQL mode. */
const shapesData =
    /^(loose_)?(innodb_ft_(m.._token_size|enable_stopword)|ngram_token_size|innodb_default_row_format|innodb_file_per_table|partial_revokes|explicit_defaults_for_timestamp|sql_mode)$/;

/** For a server that runs none of the users' statements. With Group Replication's plugin, a shutdown sleeps for 2 s. */
export const withoutGroupReplication = { plugin_load_add: plugins.replace("group_replication.so;", "") };

export const dataIn = ({ scratch }: MysqlScratch): string => join(scratch.directory, "data");
/** What the relay logs' names, and their index's, begin with. */
export const relayStem = ({ scratch }: MysqlScratch): string => join(scratch.directory, "relay");

function mysqld({ context, scratch }: MysqlScratch, options: string): Program {
    const file = join(scratch.directory, "scratch.cnf");
    context.disk.replace(file, options);
    return context.startProgram("mysqld", [`--defaults-file=${file}`]);
}

export async function initialize(work: MysqlScratch): Promise<void> {
    await mysqld(work, `${initializeOptions(dataIn(work), work.spec.settings)}tmpdir=${work.scratch.directory}\n`)
        .ended;
}

function start(work: MysqlScratch, more: Record<string, string>): Program {
    const { context, scratch, spec } = work;
    const startup = join(scratch.directory, "startup.sql");
    context.disk.replace(
        startup,
        ["SET SESSION sql_mode = ''", ...agentAccountStatements].map((line) => `${line};\n`).join(""),
    );
    const options = optionFile({
        // A donor refuses a recipient that lacks one of its plugins.
        plugin_load_add: plugins,
        loose_mysql_native_password: "ON",
        mysqlx: "OFF",
        ...settingsFixedAtCreation(spec.settings),
        ...Object.fromEntries(Object.entries(spec.settings).filter(([name]) => shapesData.test(name))),
        ...more,
        restrict_fk_on_non_standard_key: "OFF",
        datadir: dataIn(work),
        tmpdir: scratch.directory,
        socket: mysqlPaths.socket,
        pid_file: join(scratch.directory, "mysqld.pid"),
        init_file: startup,
        bind_address: "127.0.0.1",
        skip_name_resolve: "ON",
        auto_generate_certs: "OFF",
        secure_file_priv: "NULL",
        persisted_globals_load: "OFF",
        event_scheduler: "DISABLED",
        loose_group_replication_start_on_boot: "OFF",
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

/** Starts the server, gives `use` a session, and shuts it down cleanly, unless `use` has called `discard`. */
export async function withServer<T>(
    work: MysqlScratch,
    openSession: OpenSession,
    use: (session: Session, discard: () => void) => Promise<T>,
    options: Record<string, string> = {},
): Promise<T> {
    const server = start(work, options);
    const session = openSession();
    let end = (): Promise<unknown> => server.stop();
    try {
        const answers = (): Promise<boolean> => session.query("SELECT 1").then(Boolean, () => false);
        await waitUntil(work.context.clock, async () => !server.running || (await answers()), unlimitedMs);
        if (!server.running) await server.ended;
        return await use(session, () => (end = () => server.kill()));
    } finally {
        session.close();
        await end();
        // auto.cnf holds the scratch server's UUID, which no member may take.
        work.context.disk.remove(join(dataIn(work), "auto.cnf"));
    }
}

/** An image without time zones is no reason to fail a restore. The members tell of it. */
export function addTimeZones({ context, scratch }: MysqlScratch, openSession: OpenSession): Promise<void> {
    return withSession(openSession, async (session) => {
        if (await hasTimeZones(session)) return;
        const file = join(scratch.directory, "time-zones.sql");
        await context.startProgram("sh", ["-c", writeTimeZones, file]).ended;
        await loadTimeZones(session, context.disk, file).catch((error: unknown) =>
            context.log(`cannot load the time zones: ${messageOf(error)}`),
        );
    });
}
