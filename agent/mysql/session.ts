import { type Connection, createConnection, escape, escapeId } from "mysql2/promise";
import { mysqlAccounts, paths } from "../description";

/** A value as an SQL literal. Right for the `sql_mode` that `Session` sets, whatever the server's is. */
export const literal = (value: string | number): string => escape(value);

export const identifier = (name: string): string => escapeId(name, true);

export const errorNumberOf = (error: unknown): number | undefined => (error as { errno?: number }).errno;

/** Whether mysqld itself said no, as against a lost connection or a timeout. */
export function isServerRefusal(error: unknown): boolean {
    const { sqlState, fatal } = error as { sqlState?: string; fatal?: boolean };
    return Boolean(sqlState) && !fatal;
}

/** A connection to this pod's mysqld, which admits the agent by its user id. It reconnects when needed. */
export class Session {
    private connection: Promise<Connection> | undefined;

    async query<Row = Record<string, unknown>>(sql: string, timeoutMs = 10_000): Promise<Row[]> {
        const pending = (this.connection ??= connect());
        try {
            const [rows] = await (await pending).query({ sql, timeout: timeoutMs });
            return rows as Row[];
        } catch (error) {
            const connected = await pending.catch(() => undefined);
            if ((!connected || !isServerRefusal(error)) && this.connection === pending) this.close();
            throw error;
        }
    }

    close(): void {
        this.connection?.then(
            (connection) => connection.destroy(),
            () => {},
        );
        this.connection = undefined;
    }
}

async function connect(): Promise<Connection> {
    const connection = await createConnection({
        socketPath: paths.mysqlSocket,
        user: mysqlAccounts.agent,
        charset: "utf8mb4_bin",
        connectTimeout: 2000,
        disableEval: true,
        authPlugins: { auth_socket: () => () => Buffer.alloc(0) },
    });
    // The next query reports a lost connection.
    connection.on("error", () => {});
    // The default consistency would hold the agent's own questions while a new primary catches up.
    const settings = "sql_mode = '', autocommit = ON, group_replication_consistency = EVENTUAL, max_execution_time = 0";
    await connection.query({ sql: `SET SESSION ${settings}`, timeout: 2000 }).catch((error: unknown) => {
        connection.destroy();
        throw error;
    });
    return connection;
}
