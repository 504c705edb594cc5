// The port to mysqld: SQL statements.

/** A connection that reconnects when needed. Its `sql_mode` is empty, whatever the server's is. */
export interface Session {
    /** An error from mysqld has `errno` and `sqlState`. The default timeout is 10 s. */
    query<Row = Record<string, unknown>>(sql: string, timeoutMs?: number): Promise<Row[]>;
    close(): void;
}

/** The timeout of a statement that takes as long as the data is large. A Job's own deadline still applies. */
export const unlimitedMs = 7 * 86_400_000;

export interface Login {
    host: string;
    port: number;
    user: string;
    password: string;
    /** The CAs that the server's certificate must lead to. Only the pod's own server can answer on its loopback. */
    ca?: string;
    /** Whether to do without TLS if the server offers none. */
    mayLackTls?: true;
}

/** A session connects at its first query, and with no login to the pod's own server. */
export type OpenSession = (login?: Login) => Session;

/** Sessions on another member's server, as the replication account. */
export type SessionsOn = (host: string) => OpenSession;

export async function withSession<T>(openSession: OpenSession, work: (session: Session) => Promise<T>): Promise<T> {
    const session = openSession();
    try {
        return await work(session);
    } finally {
        session.close();
    }
}

/** For a loop whose statements can wait for the volume. One that was given up would still hold a thread of mysqld. */
export function withoutTimeouts(session: Session): Session {
    return { query: (sql) => session.query(sql, unlimitedMs), close: () => session.close() };
}

export const errorNumberOf = (error: unknown): number | undefined => (error as { errno?: number }).errno;

/** Whether mysqld itself rejected the statement, as against a lost connection or a timeout. */
export function isServerError(error: unknown): boolean {
    const { sqlState, fatal } = error as { sqlState?: string; fatal?: boolean };
    return Boolean(sqlState) && !fatal;
}

/** One connection for a user's SQL. Its text, results and errors are bytes, one to a character. */
export interface ScriptSession {
    run(sql: string): Promise<{ rows: string[][]; warnings: number }>;
    /** A result of any size, read no faster than it is taken. */
    rows(sql: string): AsyncIterable<(string | undefined)[]>;
    close(): void;
}

export type OpenScriptSession = () => Promise<ScriptSession>;
