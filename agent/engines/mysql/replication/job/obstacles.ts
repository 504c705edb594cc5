// All that keeps a source from being followed, each with the SQL that mends it.
import { type MysqlSpec, settingOf } from "../../../../contract/mysql";
import { mebibytesOf } from "../../../../contract/quantity";
import { isOlder, minorOf } from "../../../../core/versions";
import { settingLiteral } from "../../settings";
import { account } from "../../sql";
import type { Survey } from "./survey";

export interface Obstacle {
    what: string;
    sql?: string[];
}

export interface Purpose {
    spec: Pick<MysqlSpec, "version" | "settings" | "storage">;
    /** The program's users, root included. */
    declared: string[];
    /** Whether the data is to be copied from the source. */
    copies: boolean;
}

/** The first release with the clone plugin, and in which SHOW CREATE USER can print a password's hash safely. */
const oldestSource = "8.0.17";
const mostListed = 50;
const leastRetentionSeconds = 3600;
const defaultSizeLimit = 150_000_000;
const neededPrivileges = ["SELECT", "SHOW VIEW", "TRIGGER", "EVENT", "REPLICATION SLAVE", "REPLICATION CLIENT"];

const isOn = (value: string | undefined): boolean => /^(ON|1|TRUE)$/i.test(value ?? "");

/** Where the version is the obstacle, the other checks mean nothing. */
export function versionObstacle(source: string, own: string): Obstacle | undefined {
    const byDump = "stop its writers and load a mysqldump with restore.file";
    if (/mariadb/i.test(source))
        return { what: `It runs ${source}, whose GTIDs MySQL cannot follow. Instead, ${byDump}.` };
    if (isOlder(source, "8.0")) {
        const ways = `Upgrade it to 8.0, or give it an 8.0 replica and follow that one. Or ${byDump}.`;
        return { what: `It runs ${source}, and MySQL does not support that as a source for ${own}. ${ways}` };
    }
    if (isOlder(source, oldestSource)) return { what: `It runs ${source}. Update it to ${oldestSource} or later.` };
    if (isOlder(own, minorOf(source)))
        return { what: `It runs ${source}, and an older server cannot follow it. Set version to ${minorOf(source)}.` };
    if (isOlder(source, "8.4") && !isOlder(own, "9.0"))
        return {
            what: `It runs ${source}, which ${own} cannot follow. Set version to 8.4, and upgrade after the promotion.`,
        };
    return undefined;
}

/** The steps of MySQL's online procedure that are left. */
function gtidSteps(mode: string): string[] {
    const steps = [
        "SET PERSIST gtid_mode = OFF_PERMISSIVE;",
        "SET PERSIST gtid_mode = ON_PERMISSIVE;",
        "SHOW STATUS LIKE 'Ongoing_anonymous_transaction_count'; -- repeat until it is 0",
        "SET PERSIST gtid_mode = ON;",
        "FLUSH PRIVILEGES; -- a first transaction with a GTID",
    ];
    const consistency = [
        "SET PERSIST enforce_gtid_consistency = WARN; -- then mend what the error log warns of",
        "SET PERSIST enforce_gtid_consistency = ON;",
    ];
    return [...consistency, ...steps.slice(["OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE"].indexOf(mode))];
}

function* logObstacles({ variables, logFilters, isReplica, rdsRetentionHours }: Survey): Generator<Obstacle> {
    const { log_bin: logs, gtid_mode: mode = "OFF", binlog_format: format = "ROW" } = variables;
    if (!isOn(logs)) yield { what: "It keeps no binary log. Set log_bin in its options, and restart it." };
    if (mode !== "ON") {
        const what = `gtid_mode is ${mode}. This turns GTIDs on while it serves. Run each line on its replicas too, before the next.`;
        yield { what, sql: gtidSteps(mode) };
    } else if (variables.gtid_executed === "") {
        yield { what: "It has no transaction with a GTID yet. Commit any.", sql: ["FLUSH PRIVILEGES;"] };
    }
    if (format !== "ROW") {
        const what = `binlog_format is ${format}. Change it, and have its clients connect anew.`;
        yield { what, sql: ["SET PERSIST binlog_format = ROW;"] };
    }
    if (logFilters.length > 0) {
        const filters = `binlog_do_db or binlog_ignore_db (${logFilters.join(", ")})`;
        yield { what: `${filters} keeps writes out of its binary log. Remove them from its options, and restart it.` };
    }
    if (isReplica && !isOn(variables.log_replica_updates ?? variables.log_slave_updates))
        yield { what: "It is a replica that does not log what it applies. Set log_replica_updates, and restart it." };
    const seconds = Number(variables.binlog_expire_logs_seconds);
    if (rdsRetentionHours === 0) {
        const sql = ["CALL mysql.rds_set_configuration('binlog retention hours', 168);"];
        yield { what: "It deletes each binary log as soon as it can.", sql };
    } else if (seconds > 0 && seconds < leastRetentionSeconds) {
        const sql = ["SET PERSIST binlog_expire_logs_seconds = 604800;"];
        yield { what: `It keeps binary logs for ${seconds} s, which a copy or an outage may outlast.`, sql };
    }
}

function* settingObstacles({ variables, dataBytes }: Survey, { spec, copies }: Purpose): Generator<Obstacle> {
    const [theirs, ours] = [
        variables.lower_case_table_names,
        settingOf(spec.settings, "lower_case_table_names") ?? "0",
    ];
    if ((theirs === "0") !== (ours === "0"))
        yield {
            what: `Its lower_case_table_names is ${theirs}. Set settings.lower_case_table_names to ${theirs === "0" ? 0 : 1}.`,
        };
    if (isOn(variables.partial_revokes) && !isOn(settingOf(spec.settings, "partial_revokes")))
        yield { what: "Its accounts' grants rest on partial_revokes. Set settings.partial_revokes to true." };
    if (variables.show_gipk_in_create_table_and_information_schema === "OFF") {
        const sql = ["SET PERSIST show_gipk_in_create_table_and_information_schema = ON;"];
        yield { what: "It hides the primary keys that it has generated.", sql };
    }
    if (copies && dataBytes > spec.storage.bytes)
        yield { what: `It holds ${mebibytesOf(dataBytes)}, and storage.size is ${spec.storage.size}. Raise that.` };
}

/** A lock on the whole server needs a look at the other connections first, which needs PROCESS. */
export const mayLockServer = (privileges: string[]): boolean =>
    privileges.includes("PROCESS") && (privileges.includes("RELOAD") || privileges.includes("FLUSH_TABLES"));

function* privilegeObstacles({ privileges, account: name }: Survey, { copies }: Purpose): Generator<Obstacle> {
    const needed = [...neededPrivileges, ...(copies && !mayLockServer(privileges) ? ["LOCK TABLES"] : [])];
    const missing = needed.filter((privilege) => !privileges.includes(privilege));
    if (missing.length === 0) return;
    const unseen = missing.includes("SELECT")
        ? " Without SELECT, its tables and accounts could not all be checked."
        : "";
    yield { what: `The account lacks privileges.${unseen}`, sql: [`GRANT ${missing.join(", ")} ON *.* TO ${name};`] };
}

function atMost(lines: string[]): string[] {
    const more = lines.length - mostListed;
    return more > 0 ? [...lines.slice(0, mostListed), `-- and ${more} more`] : lines;
}

function* tableObstacles({ unfitTables }: Survey): Generator<Obstacle> {
    if (unfitTables.length === 0) return;
    const lines = unfitTables.map(({ name, flaws, sql }) => {
        const remark = `-- ${name.replace(/\s/g, " ")} is ${flaws.join(", and ")}`;
        return sql ? `${sql} ${remark}` : `${remark}. Give it a key that holds the columns that it is partitioned by.`;
    });
    yield { what: "Group Replication takes only InnoDB tables that have a primary key.", sql: atMost(lines) };
}

function* accountObstacles({ users }: Survey, { spec, declared }: Purpose): Generator<Obstacle> {
    const offersNative = isOlder(spec.version, "9.0");
    const plugins = ["caching_sha2_password", "sha256_password", "auth_socket"];
    if (offersNative && isOn(settingOf(spec.settings, "mysql_native_password"))) plugins.push("mysql_native_password");
    const unfit = users.filter(
        ({ user, plugin, locked }) => !locked && !declared.includes(user) && !plugins.includes(plugin),
    );
    if (unfit.length === 0) return;
    const orSetting =
        offersNative && unfit.some(({ plugin }) => plugin === "mysql_native_password")
            ? " For mysql_native_password, settings.mysql_native_password set to true will do too."
            : "";
    const lines = unfit.map(
        ({ user, host, plugin }) =>
            `ALTER USER ${account(user, host)} IDENTIFIED WITH caching_sha2_password BY 'its password'; -- has ${plugin}`,
    );
    const what = `MySQL ${spec.version} cannot take these accounts' authentication plugins. Change each, or declare it under users.${orSetting}`;
    yield { what, sql: atMost(lines) };
}

export function obstaclesOf(survey: Survey, purpose: Purpose): Obstacle[] {
    return [
        ...logObstacles(survey),
        ...privilegeObstacles(survey, purpose),
        ...tableObstacles(survey),
        ...accountObstacles(survey, purpose),
        ...settingObstacles(survey, purpose),
    ];
}

export function describeObstacles(address: string, obstacles: Obstacle[]): string {
    const items = obstacles.flatMap(({ what, sql = [] }) => [`- ${what}`, ...sql.map((line) => `    ${line}`)]);
    const managed = items.some((line) => line.includes("SET PERSIST"))
        ? ["On a managed service, make each SET PERSIST in its parameters or flags."]
        : [];
    return [`The source ${address} cannot be followed yet. Nothing was changed there.`, ...items, ...managed].join(
        "\n",
    );
}

/** A binary log is closed once it reaches max_binlog_size, so one that is far larger holds a large transaction. */
export function sizeLimitNote({ variables, largestLogBytes }: Survey, { spec }: Purpose): string | undefined {
    const name = "group_replication_transaction_size_limit";
    const given = settingOf(spec.settings, name);
    const limit = given === undefined ? defaultSizeLimit : Number(settingLiteral(given));
    const least = largestLogBytes - Number(variables.max_binlog_size);
    if (limit === 0 || least <= limit) return undefined;
    return `The source has logged a transaction of at least ${mebibytesOf(least)}. Such a one is followed, but after the promotion the group refuses any over ${mebibytesOf(limit)}. Split it, or raise settings.${name}.`;
}
