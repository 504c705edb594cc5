import { type Connection, type ConnectionOptions, createConnection } from "mysql2/promise";
import { mysqlAccounts, mysqlPaths } from "../../contract/mysql";
import { isServerError, type Login, type OpenSession, type Session } from "../../engines/mysql/port";

export const openSession: OpenSession = (login) => new ReconnectingSession(login);

class ReconnectingSession implements Session {
    private connection: Promise<Connection> | undefined;

    constructor(private readonly login: Login | undefined) {}

    async query<Row = Record<string, unknown>>(sql: string, timeoutMs = 10_000): Promise<Row[]> {
        const pending = (this.connection ??= connect(this.login, Math.min(timeoutMs, 10_000)));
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

/** On mysqld's Unix socket, auth_socket knows the agent by its user id. */
const overSocket: ConnectionOptions = {
    socketPath: mysqlPaths.socket,
    user: mysqlAccounts.agent,
    authPlugins: { auth_socket: () => () => Buffer.alloc(0) },
};

const overTcp = ({ host, port, user, password, ca }: Login): ConnectionOptions => ({
    ...{ host, port, user, password },
    ssl: { ca, rejectUnauthorized: ca !== undefined },
});

export const connectionOptions = (login: Login | undefined): ConnectionOptions => (login ? overTcp(login) : overSocket);

async function connect(login: Login | undefined, timeout: number): Promise<Connection> {
    const options = { ...connectionOptions(login), charset: "utf8mb4_bin", connectTimeout: timeout, disableEval: true };
    const connection = await createConnection(options).catch((error: unknown) => {
        if (!login?.mayLackTls || (error as { code?: string }).code !== "HANDSHAKE_NO_SSL_SUPPORT") throw error;
        return createConnection({ ...options, ssl: undefined, allowPublicKeyRetrieval: true });
    });
    // The next query reports a lost connection.
    connection.on("error", () => {});
    // The default consistency would hold the agent's own queries while a new primary catches up.
    // A source may be too old to know it, and must still be able to tell its version.
    const settings =
        "sql_mode = '', autocommit = ON /*!80014 , group_replication_consistency = EVENTUAL, max_execution_time = 0 */";
    await connection.query({ sql: `SET SESSION ${settings}`, timeout }).catch((error: unknown) => {
        connection.destroy();
        throw error;
    });
    return connection;
}
