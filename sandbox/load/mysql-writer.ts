// Inserts rows through a Service, and dials it anew after any error, as a connection pool does.
import { type Connection, createConnection } from "mysql2/promise";
import { runWriter } from "./loop";

/** A user's Secret. */
export type MysqlWriterConfig = Record<string, string>;

const deadlineMs = 1000;

runWriter<MysqlWriterConfig>(async ({ host, port, username, password, database, "ca.crt": ca }) => {
    const dial = async (): Promise<Connection> => {
        const ssl = ca ? { ca } : { rejectUnauthorized: false };
        const connection = await createConnection({
            host,
            port: Number(port),
            user: username,
            password,
            database,
            ssl,
            connectTimeout: deadlineMs,
        });
        return connection.on("error", () => {});
    };
    let connection: Connection | undefined = await dial();
    await connection.query(
        "CREATE TABLE IF NOT EXISTS writes (id BIGINT PRIMARY KEY, attempts INT NOT NULL DEFAULT 1)",
    );
    return async (number) => {
        try {
            connection ??= await dial();
            // A retry changes the row even if the first attempt was committed, so that its answer is a commit's too.
            const sql = `INSERT INTO writes (id) VALUES (${number}) ON DUPLICATE KEY UPDATE attempts = attempts + 1`;
            await connection.query({ sql, timeout: deadlineMs });
        } catch (error) {
            connection?.destroy();
            connection = undefined;
            throw error;
        }
    };
});
