// What a later MySQL cannot open. mysqld upgrades its data at its first start, so this is asked before any member restarts.
import { TerminalError } from "../../core/errors";
import { isOlder } from "../../core/versions";
import { type Session, unlimitedMs } from "./port";
import { isUsersSchema } from "./sql";

/** Each expression that is part of a table, with what it belongs to. */
const expressions = `
    SELECT TABLE_SCHEMA AS schemaName, CONCAT(TABLE_NAME, '.', COLUMN_NAME) AS name, GENERATION_EXPRESSION AS expression
    FROM information_schema.COLUMNS WHERE GENERATION_EXPRESSION != ''
    UNION ALL SELECT TABLE_SCHEMA, CONCAT(TABLE_NAME, '.', COLUMN_NAME), COLUMN_DEFAULT
    FROM information_schema.COLUMNS WHERE EXTRA LIKE '%DEFAULT_GENERATED%'
    UNION ALL SELECT TABLE_SCHEMA, CONCAT(TABLE_NAME, '.', INDEX_NAME), EXPRESSION
    FROM information_schema.STATISTICS WHERE EXPRESSION IS NOT NULL
    UNION ALL SELECT CONSTRAINT_SCHEMA, CONSTRAINT_NAME, CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS`;

const obstacles = [
    {
        since: "9.0",
        query: "SELECT CONCAT(User, '@', Host) AS name FROM mysql.user WHERE plugin = 'mysql_native_password'",
        what: "These accounts log in by mysql_native_password",
        fix: 'Set authenticationPlugin to "caching_sha2_password", or run ALTER USER ... IDENTIFIED WITH caching_sha2_password.',
    },
    {
        since: "9.6",
        query: `SELECT CONCAT(schemaName, '.', name) AS name FROM (${expressions}) AS parts
            WHERE ${isUsersSchema("schemaName")} AND CONVERT(expression USING utf8mb4) REGEXP '(^|[^[:alnum:]_])(md5|sha1?)[(]'`,
        what: "These columns, indexes or checks use MD5() or SHA1()",
        fix: "Use SHA2() in them, or drop them.",
    },
];

export async function checkUpgrade(session: Session, from: string, to: string): Promise<void> {
    if (Number(to.split(".")[0]) - Number(from.split(".")[0]) > 1)
        throw new TerminalError(`version is ${to}, but MySQL cannot upgrade from ${from} past the next major version.`);
    const found: string[] = [];
    for (const { since, query, what, fix } of obstacles) {
        if (isOlder(to, since) || !isOlder(from, since)) continue;
        const names = (await session.query<{ name: string }>(`${query} LIMIT 20`, unlimitedMs)).map(({ name }) => name);
        if (names.length > 0) found.push(`${what}, which ${since} has removed: ${names.join(", ")}. ${fix}`);
    }
    if (found.length > 0) {
        const head = `version is ${to}, which could not open this cluster's data. No member was restarted. Set version back to ${from} now, and upgrade once this is mended:`;
        throw new TerminalError([head, ...found].join("\n"));
    }
}
