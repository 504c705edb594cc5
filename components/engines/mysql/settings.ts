import { quantityOf } from "../../../agent/contract/quantity";
import { input, map, type Rule } from "../../lib/validation/rules";
import type { Settings } from "../../model/settings";
import { optionOf } from "./check-settings";
import { memorySettings } from "./memory";

/** Options that the agent sets, or whose other values would break replication or lose acknowledged writes. */
const managed = [
    ...[
        "datadir",
        "basedir",
        "socket",
        "pid_file",
        "port",
        "bind_address",
        "user",
        "mysqlx",
        "networking",
        "grant_tables",
    ],
    ...[
        "name_resolve",
        "init_file",
        "initialize",
        "initialize_insecure",
        "persisted_globals_load",
        "plugin_load",
        "plugin_load_add",
    ],
    ...[
        "ssl_ca",
        "ssl_cert",
        "ssl_key",
        "auto_generate_certs",
        "require_secure_transport",
        "read_only",
        "super_read_only",
        "offline_mode",
    ],
    ...[
        "server_id",
        "report_host",
        "report_port",
        "gtid_mode",
        "enforce_gtid_consistency",
        "log_bin",
        "log_replica_updates",
    ],
    ...["binlog_format", "relay_log", "relay_log_recovery", "replica_preserve_commit_order", "log_error", "daemonize"],
    ...[
        ...[
            "group_name",
            "communication_stack",
            "local_address",
            "group_seeds",
            "start_on_boot",
            "bootstrap_group",
            "force_members",
        ],
        ...[
            "autorejoin_tries",
            "exit_state_action",
            "single_primary_mode",
            "enforce_update_everywhere_checks",
            "clone_threshold",
        ],
        ...[
            "ssl_mode",
            "recovery_use_ssl",
            "recovery_ssl_ca",
            "recovery_ssl_verify_server_cert",
            "recovery_reconnect_interval",
        ],
    ].map((name) => `group_replication_${name}`),
];

/** Options that shape the data directory for good, with mysqld's defaults. */
export const fixedSettings = {
    lower_case_table_names: "0",
    innodb_page_size: "16384",
    innodb_data_file_path: "ibdata1:12M:autoextend",
};

const settingName: Rule = (value, path, problems) => {
    const name = String(value).replace(/^--/, "").replaceAll("-", "_").toLowerCase();
    if (!/^[a-z][a-z0-9_.]{0,127}$/.test(name))
        return problems.add(path, value, "Give the name of a mysqld option, such as max_connections.");
    if (!managed.includes(optionOf(name))) return name;
    const fix = name.endsWith("require_secure_transport") ? "Use tls.enabled instead." : "Remove it.";
    return problems.add(path, value, `Quorate manages that option itself. ${fix}`);
};

const settingValue: Rule = (value, path, problems) => {
    if (typeof value === "boolean") return value ? "ON" : "OFF";
    if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
    if (typeof value === "string" && value.length <= 4000 && !value.includes("\0")) return value;
    return problems.add(
        path,
        value,
        "Give true, false, a number, or a string of at most 4000 characters. Quote a very large number.",
    );
};

export const settingsRule = input(map(settingName, () => input(settingValue), 300));

function defaultSettings({ resources, tls }: Settings): Record<string, string> {
    const memory = quantityOf(resources.limits?.memory ?? resources.requests?.memory ?? "0") ?? 0;
    return {
        ...memorySettings(memory),
        require_secure_transport: tls?.enabled === false ? "OFF" : "ON",
        // Set explicitly, since builds of mysqld differ in their default. The collation follows it.
        character_set_server: "utf8mb4",
        // Group Replication refuses writes to a table without a key.
        sql_generate_invisible_primary_key: "ON",
        // Group Replication replicates none of these engines' writes safely. The first read of a MEMORY table after a
        // restart even logs a TRUNCATE, which outside the group is an errant transaction.
        disabled_storage_engines: "MyISAM,BLACKHOLE,FEDERATED,ARCHIVE,MEMORY",
        // MySQL's default without NO_ENGINE_SUBSTITUTION, so that a table in one of those engines becomes an InnoDB one.
        sql_mode: "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO",
        // The check guards statement-based replication, and would keep triggers and functions for users with SUPER.
        log_bin_trust_function_creators: "ON",
        binlog_expire_logs_seconds: String(7 * 86_400),
        // A pod's address passes to other pods, which must not inherit a block.
        host_cache_size: "0",
        secure_file_priv: "NULL",
        // Any value from 1 to 15 delays a failover by about 15 s.
        group_replication_member_expel_timeout: "0",
        // Without this timeout a primary that is cut off holds its clients' commits for ever.
        group_replication_unreachable_majority_timeout: "10",
        group_replication_components_stop_timeout: "30",
    };
}

/** A default gives way to the user's option in any spelling, since mysqld takes whichever comes last. */
export function withDefaultSettings(settings: Settings, given: Record<string, string>): Record<string, string> {
    const taken = Object.keys(given).flatMap((name) => (name.includes("maximum_") ? [] : optionOf(name)));
    if (taken.includes("ansi")) taken.push("sql_mode");
    return {
        ...Object.fromEntries(Object.entries(defaultSettings(settings)).filter(([name]) => !taken.includes(name))),
        ...given,
    };
}
