// Inserts rows through a Service, and dials it anew after any error, as a connection pool does.
import { type Connection, createConnection } from "mysql2/promise";
import { runWriter } from "./loop";

/** A user's Secret. */
export type MysqlWriterConfig = Record<string, string>;

const deadlineMs = 1000;

runWriter<MysqlWriterConfig>(async ({ host: service, port, username, password, database, "ca.crt": ca }) => {
    const dial = async (host = service, connectTimeout = deadlineMs): Promise<Connection> => {
        const ssl = ca ? { ca } : { rejectUnauthorized: false };
        const connection = await createConnection({
            host,
            port: Number(port),
            user: username,
            password,
            database,
            ssl,
            connectTimeout,
        });
        return connection.on("error", () => {});
    };
    // Setting up is not measured, and a process that has just started is slow.
    const first = await dial(service, 10_000);
    await first.query("CREATE TABLE IF NOT EXISTS writes (id BIGINT PRIMARY KEY, attempts INT NOT NULL DEFAULT 1)");
    await first.end();
    let connection: Connection | undefined;
    return async (number, host) => {
        try {
            if (!connection) {
                connection = await dial(host);
                await connection.query({ sql: "SET session_track_gtids = OWN_GTID", timeout: deadlineMs });
            }
            // A retry changes the row even if the first attempt was committed, so that its answer is a commit's too.
            const sql = `INSERT INTO writes (id) VALUES (${number}) ON DUPLICATE KEY UPDATE attempts = attempts + 1`;
            const [result] = await connection.query({ sql, timeout: deadlineMs });
            const [gtid = ""] = (result as { stateChanges?: { gtids: string[] } }).stateChanges?.gtids ?? [];
            return [gtid.split(":")[0] ?? "", gtid];
        } catch (error) {
            connection?.destroy();
            connection = undefined;
            throw error;
        }
    };
});
