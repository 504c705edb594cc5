// Respells a CREATE TABLE or ALTER TABLE of an older MySQL or of MariaDB.
import { TerminalError } from "../../../../core/errors";
import type { Adaptations } from "./adaptations";
import { decoded, type Sql } from "./tokens";

/** Engines that hold their rows, and that this server lacks. Those that it has are converted after the load. */
const absentEngines = /^(ARIA|TOKUDB|ROCKSDB|NDB|NDBCLUSTER|MROONGA|COLUMNSTORE)$/;
/** Engines whose rows are elsewhere, so that an InnoDB table in their place would give other results. */
const rowlessEngines = /^(FEDERATED|MRG_MYISAM|MERGE|BLACKHOLE|CONNECT|SPIDER|SPHINX|OQGRAPH|S3)$/;
/** Options that concern only the old server's files. */
const storageOptions = /^(PAGE_CHECKSUM|TRANSACTIONAL|PAGE_COMPRESSED|PAGE_COMPRESSION_LEVEL|ENCRYPTED|IETF_QUOTES)$/;

/** MariaDB dumps the values of these types as text. */
const textualTypes: Record<string, string> = { UUID: "char(36)", INET4: "varchar(15)", INET6: "varchar(45)" };
const typesWithoutLiteralDefault = /^((TINY|MEDIUM|LONG)?(TEXT|BLOB)|JSON)$/;
const notAColumn = /^(PRIMARY|KEY|INDEX|UNIQUE|CONSTRAINT|FOREIGN|FULLTEXT|SPATIAL|CHECK|LIKE)$/;

/** The first and last index of each column or key between the parentheses. */
function definitionsIn(sql: Sql, open: number, close: number): [number, number][] {
    const definitions: [number, number][] = [];
    for (let index = open + 1, first = index; index <= close; index++) {
        if (sql.is(index, "(")) index = sql.closing(index);
        else if (index === close || sql.is(index, ",")) {
            definitions.push([first, index - 1]);
            first = index + 1;
        }
    }
    return definitions;
}

/** The last index of the default at `at`, if MySQL takes it only as an expression in parentheses. */
function endOfExpression(sql: Sql, type: number, at: number): number | undefined {
    if (sql.tokens[at]?.kind === "name") return at;
    if (sql.is(at, /^\w/, "(")) {
        const isNow = sql.is(at, /^(CURRENT_TIMESTAMP|NOW|LOCALTIME|LOCALTIMESTAMP)$/);
        return isNow && sql.is(type, /^(TIMESTAMP|DATETIME)$/) ? undefined : sql.closing(at + 1);
    }
    if (!sql.is(type, typesWithoutLiteralDefault) || sql.is(at, /^(NULL|\()$/)) return undefined;
    // A sign or an introducer may come first.
    return sql.is(at, /^(-|X|B|_\w+)$/) ? at + 1 : at;
}

function adaptColumn(sql: Sql, [first, last]: [number, number], table: string, adaptations: Adaptations): void {
    const [type, column] = [first + 1, `${table}.${decoded(sql.valueAt(first))}`];
    const textual = textualTypes[sql.tokens[type]?.keyword ?? ""];
    if (textual) {
        sql.replace(type, type, textual);
        adaptations.add(`Made MariaDB's type ${sql.valueAt(type).toLowerCase()} a ${textual}`, column);
    }
    for (let index = type + 1; index <= last; index++) {
        if (sql.is(index, "(")) index = sql.closing(index);
        if (sql.is(index, "PERSISTENT")) sql.replace(index, index, "STORED");
        const end = sql.is(index, "DEFAULT") ? endOfExpression(sql, type, index + 1) : undefined;
        if (end === undefined) continue;
        sql.replace(index + 1, end, `(${sql.slice(index + 1, end)})`);
        adaptations.add("Made the default an expression", column);
    }
}

function adaptOptions(sql: Sql, from: number, table: string, adaptations: Adaptations): void {
    const isPartitioned = sql.find("PARTITION", "BY").length > 0;
    for (let index = from; index < sql.tokens.length && !sql.is(index, "SELECT"); index++) {
        const last = sql.skip(index + 1, /^=$/);
        const [option, value] = [sql.valueAt(index).toUpperCase(), sql.valueAt(last).toUpperCase()];
        const assigns = last > index + 1;
        if (option === "ENGINE" || (option === "TYPE" && assigns && /^(MYISAM|INNODB|HEAP)$/.test(value))) {
            if (rowlessEngines.test(value))
                throw new TerminalError(
                    `${table} is a ${sql.valueAt(last)} table, which holds no rows of its own, and Group Replication has only InnoDB. Leave it out of the dump.`,
                );
            // MySQL 8 has partitions only in InnoDB.
            const converts = absentEngines.test(value) || (isPartitioned && /^(MYISAM|MEMORY|ARCHIVE)$/.test(value));
            if (converts) adaptations.add("Converted to InnoDB", table);
            if (converts || option === "TYPE") sql.replace(index, last, `ENGINE=${converts ? "InnoDB" : value}`);
        } else if (assigns && /^ENCRYPT(ED|ION)$/.test(option) && /^Y(ES)?$/.test(value)) {
            throw new TerminalError(
                `${table} is encrypted by its server, and this one has no keyring. Use an encrypted StorageClass, and remove ${option} from the dump.`,
            );
        } else if (assigns && (storageOptions.test(option) || (option === "ROW_FORMAT" && value === "PAGE"))) {
            sql.replace(index, last, "");
            adaptations.add("Removed table options", option);
        } else if (sql.is(index, /^(DATA|INDEX)$/, "DIRECTORY", "=")) {
            sql.replace(index, index + 3, "");
            adaptations.add("Removed table options", `${option} DIRECTORY`);
        }
    }
}

/** `at` is the index of the table's name. */
export function adaptTable(sql: Sql, at: number, table: string, adaptations: Adaptations): void {
    const lacking = { "system versioning": ["SYSTEM", "VERSIONING"], "a period": ["PERIOD", "FOR"] };
    for (const [feature, keywords] of Object.entries(lacking)) {
        if (sql.find(...keywords).length > 0)
            throw new TerminalError(`${table} has ${feature}, which MySQL lacks. Remove that, and dump again.`);
    }
    const open = at + (sql.is(at + 1, ".") ? 3 : 1);
    if (!sql.is(open, "(") || sql.is(open + 1, "SELECT")) return adaptOptions(sql, open, table, adaptations);
    const close = sql.closing(open);
    for (const definition of definitionsIn(sql, open, close)) {
        const [first, last] = definition;
        if (!sql.is(first, notAColumn)) adaptColumn(sql, definition, table, adaptations);
        else if (sql.is(last, "IGNORED") && !sql.is(last - 1, "NOT")) sql.replace(last, last, "INVISIBLE");
    }
    adaptOptions(sql, close + 1, table, adaptations);
}

/** MariaDB wants a constraint's name unique in its table, and MySQL in its database. Returns whether it was there. */
export function dropConstraintName(sql: Sql, name: string): boolean {
    const at = sql.find("CONSTRAINT").find((index) => sql.valueAt(index + 1).toLowerCase() === name.toLowerCase());
    if (at !== undefined) sql.replace(at, at + 1, "");
    return at !== undefined;
}
