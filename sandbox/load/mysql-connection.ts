// Talks to MySQL on one connection, and dials anew after any error, as a connection pool does.
import { type Connection, type ConnectionOptions, createConnection, type QueryResult } from "mysql2/promise";

/** A user's Secret. */
export type MysqlTarget = Record<string, string>;

/** Sends SQL once. `host` is absent for the Service, and counts only when there is no connection. */
export type Query = (sql: string, host: string | undefined) => Promise<QueryResult>;

const deadlineMs = 1000;

async function dial(target: MysqlTarget, options: ConnectionOptions): Promise<Connection> {
    const { host, port, username: user, password, database, "ca.crt": ca } = target;
    const ssl = ca ? { ca } : { rejectUnauthorized: false };
    const connection = await createConnection({ host, port: Number(port), user, password, database, ssl, ...options });
    return connection.on("error", () => {});
}

export async function setUpMysql(target: MysqlTarget, ...statements: string[]): Promise<void> {
    // Setting up is not measured, and a process that has just started is slow.
    const connection = await dial(target, { connectTimeout: 10_000 });
    for (const statement of statements) await connection.query(statement);
    await connection.end();
}

/** Each new connection runs `sessionSql` first. With `redial`, each query takes a new one. */
export function connectToMysql(
    target: MysqlTarget,
    sessionSql: string,
    { redial, ...options }: ConnectionOptions & { redial?: boolean } = {},
): Query {
    let connection: Connection | undefined;
    return async (sql, host = target.host) => {
        try {
            if (!connection) {
                connection = await dial(target, { ...options, host, connectTimeout: deadlineMs });
                await connection.query({ sql: sessionSql, timeout: deadlineMs });
            }
            const [result] = await connection.query({ sql, timeout: deadlineMs });
            if (redial) {
                connection.end().catch(() => undefined);
                connection = undefined;
            }
            return result;
        } catch (error) {
            connection?.destroy();
            connection = undefined;
            throw error;
        }
    };
}
