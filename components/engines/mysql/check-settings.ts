// Judges mysqld's options before a member has to. A refusal is for what loses writes or cannot start.
import { nearest } from "../../lib/validation/nearest";
import { catalogFor } from "./catalog";

export interface Finding {
    /** As `settings` spells it. */
    name: string;
    refused: boolean;
    advice: string;
}

/** mysqld takes each of these on any option. */
const prefixes = /^(?:(?:loose|skip|disable|enable|maximum)_)+/;

export const optionOf = (name: string): string => name.replace(prefixes, "");

export const isFilter = (name: string): boolean =>
    /^(binlog_(do|ignore)_db|replicate_(do|ignore|wild|rewrite)_\w+)$/.test(optionOf(name));

export const afterFilter =
    "If the cluster has run with it, only the primary may have some writes, and a restart would lose them. First stop " +
    "the writers, and save every database with mysqldump from the primary. Then remove the setting, run pulumi up, and " +
    "load that dump through the new primary.";

const isOff = (value: string): boolean => /^(OFF|0|FALSE)$/i.test(value);
const isNot = (wanted: RegExp) => (value: string) => !wanted.test(value);

type Verdicts = Record<string, [applies: (value: string) => boolean, why: string]>;

const neededByGroup: Verdicts[string] = [isOff, "Group Replication and the agent need it on."];

/** By the option's name, with "replica" for "slave". */
const breaking: Verdicts = {
    replica_skip_errors: [
        isNot(/^(OFF)?$/i),
        "A member would drop the writes that it cannot apply, and differ in silence.",
    ],
    binlog_error_action: [
        isNot(/^(ABORT_SERVER|1)$/i),
        "After an error, the primary would take writes that it does not replicate.",
    ],
    default_storage_engine: [isNot(/^InnoDB$/i), "Group Replication takes writes only to InnoDB tables."],
    replica_parallel_type: [isNot(/^(LOGICAL_CLOCK|1)$/i), "Group Replication needs LOGICAL_CLOCK."],
    innodb_read_only: [isNot(/^(OFF|0|FALSE)$/i), "No member could apply a write."],
    log_replica_updates: neededByGroup,
    replica_preserve_commit_order: neededByGroup,
    group_replication: neededByGroup,
    performance_schema: neededByGroup,
    clone: neededByGroup,
    auth_socket: neededByGroup,
};

const atPowerCut = "A power cut can then lose acknowledged writes";

const weakening: Verdicts = {
    innodb_flush_log_at_trx_commit: [isNot(/^1$/), `${atPowerCut}.`],
    sync_binlog: [isNot(/^1$/), `${atPowerCut}.`],
    innodb_flush_method: [(value) => /^(nosync|littlesync)$/i.test(value), `${atPowerCut}.`],
    innodb_doublewrite: [(value) => isOff(value) || /^DETECT_ONLY$/i.test(value), `${atPowerCut}, or a member's data.`],
    innodb_force_recovery: [isNot(/^0$/), "Members take no writes, and above 3 it can corrupt their data."],
    replica_exec_mode: [isNot(/^(STRICT|0)$/i), "It hides that a member's data differs from the primary's."],
    disabled_storage_engines: [
        (value) => !/MEMORY/i.test(value) || !/MyISAM/i.test(value),
        "Tables in MyISAM or MEMORY can then be made. They take no writes, and one in MEMORY can keep a member out of its group.",
    ],
};

const noQueryCache = "MySQL has no query cache. Remove it.";
const redoLog = "Use innodb_redo_log_capacity, for the size of all the files together.";
const noReplacement = "It has no replacement. Remove it.";

/** For options that MySQL has removed, by some version. */
const replacements: Record<string, string> = {
    default_authentication_plugin: "Use users.<name>.authenticationPlugin, or authentication_policy.",
    mysql_native_password: "Its accounts must move to caching_sha2_password. Remove it.",
    expire_logs_days: "Use binlog_expire_logs_seconds, with 86400 for each day.",
    innodb_log_file_size: redoLog,
    innodb_log_files_in_group: redoLog,
    log_warnings: "Use log_error_verbosity.",
    tx_isolation: "Use transaction_isolation.",
    tx_read_only: "Use transaction_read_only.",
    table_cache: "Use table_open_cache.",
    storage_engine: "Use default_storage_engine.",
    log_slow_queries: "Use slow_query_log.",
    innodb_undo_logs: "Use innodb_rollback_segments.",
    innodb_checksums: "Use innodb_checksum_algorithm.",
    innodb_stats_sample_pages: "Use innodb_stats_transient_sample_pages.",
    innodb_locks_unsafe_for_binlog: "Use transaction_isolation with READ-COMMITTED.",
    host_cache: "Use host_cache_size, which is 0 here already.",
    ssl: "Use tls.enabled.",
    ...Object.fromEntries(
        ["size", "type", "limit", "min_res_unit", "wlock_invalidate"].map((end) => [
            `query_cache_${end}`,
            noQueryCache,
        ]),
    ),
    ...Object.fromEntries(
        [
            "innodb_file_format",
            "innodb_file_format_max",
            "innodb_large_prefix",
            "innodb_support_xa",
            "innodb_undo_tablespaces",
            "master_info_repository",
            "relay_log_info_repository",
            "transaction_write_set_extraction",
            "secure_auth",
            "binlog_transaction_dependency_tracking",
            "character_set_client_handshake",
            "old_passwords",
            "replica_parallel_type",
            "slave_parallel_type",
            "slave_rows_search_algorithms",
            "temptable_use_mmap",
        ].map((name) => [name, noReplacement]),
    ),
};

function judge(name: string, given: string, version: string): Omit<Finding, "name"> | undefined {
    const option = optionOf(name);
    if (isFilter(name))
        return {
            refused: true,
            advice: `Writes that it leaves out are not replicated, and vanish at a failover. ${afterFilter}`,
        };

    const { options, version: catalogued } = catalogFor(version);
    if (![option, `skip_${option}`].some((spelling) => options.includes(spelling))) {
        const replacement = Object.hasOwn(replacements, option) ? replacements[option] : undefined;
        // mysqld starts in spite of an unknown option that is loose.
        if (replacement)
            return { refused: !name.startsWith("loose_"), advice: `MySQL ${version} no longer has it. ${replacement}` };
        const similar = nearest(option, options);
        const advice = `MySQL ${catalogued} has no such option, unless a later patch or a plugin adds it.`;
        return { refused: false, advice: similar ? `${advice} Did you mean ${similar}?` : advice };
    }

    const negated = /(skip|disable)_/.test(prefixes.exec(name)?.[0] ?? "");
    const value = negated ? (isOff(given) ? "ON" : "OFF") : given.trim();
    const modern = option.replace("slave", "replica");
    const [breaks, weakens] = [breaking, weakening].map((verdicts) =>
        verdicts[modern]?.[0](value) ? verdicts[modern][1] : undefined,
    );
    if (breaks) return { refused: true, advice: `${breaks} Remove it.` };
    return weakens === undefined ? undefined : { refused: false, advice: weakens };
}

/** A value that is not known yet is judged once it is. */
export function checkSettings(settings: Record<string, unknown>, version: string): Finding[] {
    return Object.entries(settings).flatMap(([name, value]) => {
        const verdict = typeof value === "string" ? judge(name, value, version) : undefined;
        return verdict ? { name, ...verdict } : [];
    });
}
