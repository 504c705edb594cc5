import { type Connection, createConnection } from "mysql2/promise";
import { mysqlAccounts, mysqlPaths } from "../../contract/mysql";
import { isServerError, type OpenSession, type Session } from "../../engines/mysql/port";

export const openSocketSession: OpenSession = () => new SocketSession();

/** A session over mysqld's Unix socket, where auth_socket knows the agent by its user id. */
class SocketSession implements Session {
    private connection: Promise<Connection> | undefined;

    async query<Row = Record<string, unknown>>(sql: string, timeoutMs = 10_000): Promise<Row[]> {
        const pending = (this.connection ??= connect());
        try {
            const [rows] = await (await pending).query({ sql, timeout: timeoutMs });
            return rows as Row[];
        } catch (error) {
            const connected = await pending.catch(() => undefined);
            if ((!connected || !isServerError(error)) && this.connection === pending) this.close();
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
        socketPath: mysqlPaths.socket,
        user: mysqlAccounts.agent,
        charset: "utf8mb4_bin",
        connectTimeout: 2000,
        disableEval: true,
        authPlugins: { auth_socket: () => () => Buffer.alloc(0) },
    });
    // The next query reports a lost connection.
    connection.on("error", () => {});
    // The default consistency would hold the agent's own queries while a new primary catches up.
    const settings = "sql_mode = '', autocommit = ON, group_replication_consistency = EVENTUAL, max_execution_time = 0";
    await connection.query({ sql: `SET SESSION ${settings}`, timeout: 2000 }).catch((error: unknown) => {
        connection.destroy();
        throw error;
    });
    return connection;
}
