// Reads all that the checks need of a source. It changes nothing there.
import { messageOf, TerminalError } from "../../../../core/errors";
import { changesToFit, readTables } from "../../backup/dump/fit-tables";
import { dotted, quoted } from "../../backup/selection";
import { errorNumberOf, isServerError, type Login, type Session, unlimitedMs } from "../../port";
import { isUsersSchema } from "../../sql";
import { queryRenamed, readSourceChannels } from "../source";
import { readSourceUsers, type SourceUser } from "../source-accounts";

export interface UnfitTable {
    name: string;
    /** What is wrong, in words that follow "is". */
    flaws: string[];
    /** Absent where no single statement mends it. */
    sql?: string;
}

/** What the account's privileges keep from being read is left empty. */
export interface Survey {
    variables: Record<string, string>;
    /** The account of the login, as SQL spells it. */
    account: string;
    /** Its global privileges. */
    privileges: string[];
    hasClonePlugin: boolean;
    /** The databases that `binlog_do_db` and `binlog_ignore_db` name. */
    logFilters: string[];
    isReplica: boolean;
    largestLogBytes: number;
    /** Set on Amazon RDS and Aurora, where 0 has the logs deleted as soon as can be. */
    rdsRetentionHours?: number;
    unfitTables: UnfitTable[];
    users: SourceUser[];
    dataBytes: number;
}

const accessDenied = 1045;

function explainConnection({ host, port, user, password }: Login, error: unknown): TerminalError {
    const blank = password === password.trim() ? "" : ", which begins or ends with white space";
    const told = messageOf(error).replace(/\.$/, "") || String((error as { code?: string }).code);
    const fix =
        isServerError(error) || errorNumberOf(error) === accessDenied
            ? `Check the password in replicateFrom.credentialsSecretName${blank}, and that ${user} may connect from the pods' addresses.`
            : /certificate|secure connection/i.test(told)
              ? "Check replicateFrom.caSecretName, which must hold the CA of the source's certificate."
              : "Check replicateFrom.host and port, and the firewalls and network policies on the way.";
    return new TerminalError(`Cannot connect to the source ${host}:${port}: ${told}. ${fix}`);
}

async function readUnfitTables(source: Session): Promise<UnfitTable[]> {
    const unfit: UnfitTable[] = [];
    for (const table of await readTables(source)) {
        const flaws = [
            ...(table.keyed ? [] : ["without a primary key"]),
            ...(table.engine === "InnoDB" ? [] : [`in ${table.engine} and not InnoDB`]),
            ...(table.encrypted ? ["encrypted by a keyring, which the members lack"] : []),
        ];
        if (flaws.length === 0) continue;
        const changes = await changesToFit(source, table).catch(() => undefined);
        const all = changes && [...changes, ...(table.encrypted ? ["ENCRYPTION = 'N'"] : [])];
        unfit.push({ name: dotted(table), flaws, sql: all && `ALTER TABLE ${quoted(table)} ${all.join(", ")};` });
    }
    return unfit;
}

export async function readVariables(source: Session, login: Login): Promise<Record<string, string>> {
    const rows = await source
        .query<{ Variable_name: string; Value: string }>("SHOW GLOBAL VARIABLES")
        .catch((error: unknown) => Promise.reject(explainConnection(login, error)));
    return Object.fromEntries(rows.map(({ Variable_name: name, Value: value }) => [name, value]));
}

/** For a source of MySQL 8.0 or later. */
export async function surveySource(source: Session, variables: Record<string, string>): Promise<Survey> {
    const orNone = <T>(rows: Promise<T[]>): Promise<T[]> =>
        rows.catch((error: unknown) => (isServerError(error) ? [] : Promise.reject(error as Error)));
    const column = async (sql: string): Promise<string[]> =>
        (await orNone(source.query<object>(sql, unlimitedMs))).map((row) => String(Object.values(row)[0]));
    const grants = (await column("SHOW GRANTS")).flatMap((line) => [
        ...line.matchAll(/^GRANT (.*?) ON \*\.\* TO (\S+)/g),
    ]);
    const [status] = await orNone(queryRenamed(source, "SHOW BINARY LOG STATUS", "SHOW MASTER STATUS"));
    const logs = await orNone(source.query<{ File_size: number }>("SHOW BINARY LOGS"));
    const [retention] = await column(
        "SELECT COALESCE(value, 0) FROM mysql.rds_configuration WHERE name = 'binlog retention hours'",
    );
    const [bytes] = await column(
        `SELECT COALESCE(SUM(DATA_LENGTH + INDEX_LENGTH), 0) FROM information_schema.TABLES WHERE ${isUsersSchema("TABLE_SCHEMA")}`,
    );
    const clone = "SELECT 1 FROM information_schema.PLUGINS WHERE PLUGIN_NAME = 'clone' AND PLUGIN_STATUS = 'ACTIVE'";
    return {
        variables,
        account: grants[0]?.[2] ?? "",
        privileges: grants.flatMap(([, list = ""]) => list.split(/, ?/)),
        hasClonePlugin: (await column(clone)).length > 0,
        logFilters: [status?.Binlog_Do_DB ?? "", status?.Binlog_Ignore_DB ?? ""].filter(Boolean),
        isReplica: (await orNone(readSourceChannels(source))).length > 0,
        largestLogBytes: Math.max(0, ...logs.map((log) => Number(log.File_size))),
        rdsRetentionHours: retention === undefined ? undefined : Number(retention),
        unfitTables: await readUnfitTables(source),
        users: await orNone(readSourceUsers(source)),
        dataBytes: Number(bytes),
    };
}
