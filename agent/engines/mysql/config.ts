// mysqld's option files. Both are in memory, and written afresh for each pod.
import { dirname, join } from "node:path";
import { mysqlAccounts, mysqlPaths, mysqlPort, type MysqlSpec } from "../../contract/mysql";
import { paths } from "../../contract/paths";
import { authoritiesFile, identityFile } from "../../tls/credentials";
import { literal } from "./sql";

export const startupScriptFile = join(paths.run, "startup.sql");

/** What differs between the members' option files. */
export interface ServerIdentity {
    namespace: string;
    member: string;
    groupName: string;
    serverId: number;
    dataDirectory: string;
}

/** Options that shape the data directory, and so must be given when it is made. */
const fixedAtCreation = [
    "lower_case_table_names",
    "innodb_page_size",
    "innodb_data_file_path",
    "character_set_server",
    "collation_server",
];

export const plugins = "auth_socket.so;group_replication.so;mysql_clone.so";

export const adminInterface = {
    admin_address: "127.0.0.1",
    // MySQL's own 33062 is an ephemeral port. A dial to it can connect to itself, and then mysqld cannot start.
    admin_port: "9783",
};

/** The options that the agent chooses unless `settings` does. */
export function defaultOptions({ storage }: MysqlSpec): Record<string, string> {
    const mebibytes = Math.ceil(storage.bytes / 2 ** 20);
    return {
        ...adminInterface,
        // Without its own thread, the administrative port would wait behind a flood of ordinary connections.
        create_admin_listener_thread: "ON",
        // Binary and relay logs are purged a file at a time, so a file must be a small part of the volume.
        max_binlog_size: `${Math.min(1024, Math.ceil(mebibytes / 64))}M`,
        slow_query_log_file: mysqlPaths.slowLog,
        general_log_file: mysqlPaths.generalLog,
        // A member that catches up fetches its donor's logs faster than it applies them.
        relay_log_space_limit: `${Math.ceil(mebibytes / 8)}M`,
        // A channel from a source must not run before the member is the primary of its group.
        skip_replica_start: "ON",
    };
}

export function settingsFixedAtCreation(settings: Record<string, string>): Record<string, string> {
    return Object.fromEntries(
        Object.entries(settings).filter(([name]) => fixedAtCreation.includes(name.replace(/^loose_/, ""))),
    );
}

/** The sidecar turns the scheduler on, and only on the primary. */
export const isSchedulerSetting = (name: string): boolean =>
    /^((loose|skip|disable|enable)_)*event_scheduler$/.test(name);

export const runsEvents = (settings: Record<string, string>): boolean =>
    Object.entries(settings).every(
        ([name, value]) =>
            !isSchedulerSetting(name) || !(/skip_|disable_/.test(name) || /^(OFF|0|FALSE|DISABLED)$/i.test(value)),
    );

export function hostOf(namespace: string, spec: MysqlSpec, member: string): string {
    return `${member}.${spec.headlessService}.${namespace}`;
}

export function optionFile(options: Record<string, string | number>, program = "mysqld"): string {
    const escapes: Record<string, string> = { "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t" };
    const quoted = (value: string | number): string =>
        `"${String(value).replace(/[\\"\n\r\t]/g, (special) => escapes[special] ?? special)}"`;
    return [`[${program}]`, ...Object.entries(options).map(([name, value]) => `${name}=${quoted(value)}`), ""].join(
        "\n",
    );
}

export function initializeOptions(dataDirectory: string, settings: Record<string, string>): string {
    return optionFile({
        ...settingsFixedAtCreation(settings),
        initialize_insecure: "ON",
        datadir: dataDirectory,
        secure_file_priv: "NULL",
        // One session makes many small commits, and handing each to other threads takes a sixth of the time.
        innodb_log_writer_threads: "OFF",
        auto_generate_certs: "OFF",
    });
}

export function serverOptions(identity: ServerIdentity, spec: MysqlSpec, settings: Record<string, string>): string {
    const host = hostOf(identity.namespace, spec, identity.member);
    // mysqld would not start with a time zone's name before it has loaded the tables.
    const isSetBySidecar = (name: string): boolean => isSchedulerSetting(name) || name.endsWith("default_time_zone");
    return optionFile({
        // The plugins come first, since options that belong to a plugin are read only once it is loaded.
        plugin_load_add: plugins,
        ...defaultOptions(spec),
        ...Object.fromEntries(Object.entries(settings).filter(([name]) => !isSetBySidecar(name))),
        event_scheduler: "OFF",
        datadir: identity.dataDirectory,
        socket: mysqlPaths.socket,
        pid_file: join(dirname(mysqlPaths.socket), "mysqld.pid"),
        port: mysqlPort,
        mysqlx: "OFF",
        skip_name_resolve: "ON",
        init_file: startupScriptFile,
        // SET PERSIST would make members differ from the program, and could bootstrap a second group.
        persisted_globals_load: "OFF",
        ssl_ca: authoritiesFile("server"),
        ssl_cert: identityFile("server"),
        ssl_key: identityFile("server"),
        auto_generate_certs: "OFF",
        // Nobody reads or writes until the agent has seen the member in a group.
        super_read_only: "ON",
        offline_mode: "ON",
        server_id: identity.serverId,
        report_host: host,
        gtid_mode: "ON",
        enforce_gtid_consistency: "ON",
        log_bin: "binlog",
        relay_log: "relay",
        group_replication_group_name: identity.groupName,
        group_replication_communication_stack: "MYSQL",
        group_replication_local_address: `${host}:${mysqlPort}`,
        group_replication_start_on_boot: "OFF",
        group_replication_autorejoin_tries: 0,
        group_replication_exit_state_action: "OFFLINE_MODE",
        group_replication_ssl_mode: "VERIFY_IDENTITY",
        group_replication_recovery_use_ssl: "ON",
        group_replication_recovery_ssl_ca: authoritiesFile("server"),
        group_replication_recovery_ssl_verify_server_cert: "ON",
        group_replication_recovery_reconnect_interval: 2,
    });
}

const agent = `${literal(mysqlAccounts.agent)}@'localhost'`;

export const agentAccountStatements = [
    // Initialisation leaves root@localhost without a password. A source's is kept, locked, for what it defines.
    `SET @root = IF(EXISTS (SELECT 1 FROM mysql.user WHERE User = 'root' AND Host = 'localhost' AND User_attributes->'$.metadata.quorateCopy' IS NOT NULL), 'DO 0', 'DROP USER IF EXISTS root@localhost')`,
    "PREPARE drop_root FROM @root",
    "EXECUTE drop_root",
    // The image's /etc/passwd gives the agent's user ID this name, or else the one that the agent writes.
    `CREATE USER IF NOT EXISTS ${agent} IDENTIFIED WITH auth_socket AS 'mysql'`,
    `GRANT ALL ON *.* TO ${agent} WITH GRANT OPTION`,
];

/** Run by mysqld at each start, before it lets anyone in. None of it is replicated. */
export function startupScript(replicationPassword: string, adminPassword: string): string {
    const admins = ["127.0.0.1", "::1"].map((host) => `${literal(mysqlAccounts.agent)}@${literal(host)}`);
    // Each start sets the same password again, whatever the server's policy says of that.
    const lasting = "PASSWORD EXPIRE NEVER PASSWORD HISTORY 0 PASSWORD REUSE INTERVAL 0 DAY";
    const replication = `${literal(mysqlAccounts.replication)}@'%'`;
    const statements = [
        "SET SESSION sql_log_bin = OFF",
        "SET SESSION sql_mode = ''",
        "SET GLOBAL super_read_only = OFF",
        ...agentAccountStatements,
        ...admins.flatMap((admin) => [
            `CREATE USER IF NOT EXISTS ${admin} IDENTIFIED BY ${literal(adminPassword)} ${lasting}`,
            `ALTER USER ${admin} IDENTIFIED BY ${literal(adminPassword)} ${lasting}`,
            `GRANT ALL ON *.* TO ${admin} WITH GRANT OPTION`,
        ]),
        `CREATE USER IF NOT EXISTS ${replication} IDENTIFIED BY ${literal(replicationPassword)} ACCOUNT LOCK`,
        `ALTER USER ${replication} IDENTIFIED BY ${literal(replicationPassword)} REQUIRE SSL ${lasting} ACCOUNT UNLOCK`,
        `GRANT REPLICATION SLAVE, BACKUP_ADMIN, CONNECTION_ADMIN, GROUP_REPLICATION_STREAM ON *.* TO ${replication}`,
        // With these, a replica's agent disconnects the clients of a primary whose own agent hangs, or has it leave.
        `GRANT PROCESS, SYSTEM_USER, GROUP_REPLICATION_ADMIN ON *.* TO ${replication}`,
        ...["metadata_locks", "threads"].map(
            (table) => `GRANT SELECT ON performance_schema.${table} TO ${replication}`,
        ),
        // An elected primary then stays read-only until its agent has counted a majority of the recorded members.
        "DO group_replication_disable_member_action('mysql_disable_super_read_only_if_primary', 'AFTER_PRIMARY_ELECTION')",
        "SET GLOBAL super_read_only = ON",
    ];
    return statements.map((statement) => `${statement};\n`).join("");
}
