import type { CertificateKeys } from "./certificates";
import type { EngineContract } from "./engine";
import type { ProxySpec } from "./mysql-proxy";
import { dataFolder, paths } from "./paths";
import type { ClusterSpec } from "./spec";

/** The metrics port is that of the bitpoke operator's exporter. */
export const mysqlContract: EngineContract = { name: "mysql", volumePath: "/var/lib/mysql", metricsPort: 9125 };

export const mysqlPort = 3306;

export const mysqlPaths = {
    config: `${paths.run}/my.cnf`,
    /** It exists only until mysqld has run on the data, so that data which goes missing later is not made anew. */
    initializeConfig: `${paths.run}/initialize.cnf`,
    data: `${mysqlContract.volumePath}/${dataFolder}`,
    /** The data directory, while mysqld initialises it. */
    initializing: `${mysqlContract.volumePath}/initializing`,
    /** A script that goes before the `mysql` program in the PATH, and gives the agent's account the administrative port. */
    client: `${paths.run}/mysql.sh`,
    socket: "/var/run/mysqld/mysqld.sock",
    /** These three are on a volume that the server and the sidecar share. */
    timeZones: "/tmp/time-zones.sql",
    slowLog: "/tmp/slow.log",
    generalLog: "/tmp/general.log",
} as const;

/** A shell command that writes the image's time zones as SQL to the file `$0`. An image without them still starts. */
export const writeTimeZones = 'mysql_tzinfo_to_sql /usr/share/zoneinfo >"$0" 2>/dev/null || true';

export type MysqlJobCommand = "ship-logs";

export const mysqlAccounts = { agent: "quorate_agent", replication: "quorate_replication" } as const;

export const passwordsKey = "passwords.json";

export interface MysqlUserSpec {
    databases: string[];
    privileges: string[];
    globalPrivileges?: string[];
    maxConnections?: number;
    authenticationPlugin?: string;
    secretName: string;
    copies: string[];
}

export interface DiscoverySpec {
    endpoints: string[];
    prefix: string;
    clientSecret?: { name: string; keys: CertificateKeys };
}

export interface InitSqlSpec {
    /** Its keys are the statements' indexes, padded so that they sort. */
    statementsSecretName?: string;
    configMapName?: string;
    secretName?: string;
    database?: string;
}

export interface MysqlSpec extends ClusterSpec {
    engine: "mysql";
    service: NonNullable<ClusterSpec["service"]>;
    /** mysqld options, spelt with underscores. */
    settings: Record<string, string>;
    maxLagSeconds: number;
    /** How much of a volume the binary logs may take, if not a quarter. */
    binlogSpaceBytes?: number;
    databases: string[];
    users: Record<string, MysqlUserSpec>;
    passwordsSecretName: string;
    /** The user's own Secret with ROOT_PASSWORD, and perhaps USER, PASSWORD and DATABASE. */
    suppliedSecretName?: string;
    discovery?: DiscoverySpec;
    initSql?: InitSqlSpec;
    proxy?: ProxySpec;
}

/** The content of `passwordsKey`. */
export interface MysqlPasswords {
    root?: string;
    replication: string;
    users: Record<string, string>;
}

/** What a user who is given a database may do in it by default. */
export const mysqlDatabasePrivileges: string[] = [
    "ALTER",
    "ALTER ROUTINE",
    "CREATE",
    "CREATE ROUTINE",
    "CREATE TEMPORARY TABLES",
    "CREATE VIEW",
    "DELETE",
    "DROP",
    "EVENT",
    "EXECUTE",
    "INDEX",
    "INSERT",
    "LOCK TABLES",
    "REFERENCES",
    "SELECT",
    "SHOW VIEW",
    "TRIGGER",
    "UPDATE",
];

export function mysqlUrl(user: string, password: string, host: string, database: string | undefined): string {
    const escape = encodeURIComponent;
    return `mysql://${escape(user)}:${escape(password)}@${host}:${mysqlPort}/${escape(database ?? "")}`;
}

/** mysqld takes an option with `loose_` as it does without. */
export function settingOf<Value>(settings: Record<string, Value>, name: string): Value | undefined {
    return settings[name] ?? settings[`loose_${name}`];
}
