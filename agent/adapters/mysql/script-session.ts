import type { Connection } from "mysql2";
import { createConnection, type ResultSetHeader } from "mysql2/promise";
import type { Login, ScriptSession } from "../../engines/mysql/port";
import { connectionOptions } from "./session";

/** With no login, it connects to the pod's own server. */
export async function openScriptSession(login?: Login): Promise<ScriptSession> {
    const connection = await createConnection({
        ...connectionOptions(login),
        // mysql2 then sends each character as one byte.
        charset: "binary",
        multipleStatements: true,
        rowsAsArray: true,
        typeCast: (field) => field.buffer()?.toString("latin1"),
        // As in the `mysql` program, a function's name is no reserved word.
        flags: ["-IGNORE_SPACE"],
        disableEval: true,
        // A stack trace for each statement would slow down a dump that has one for each row.
        trace: false,
    });
    // The next statement reports a lost connection.
    connection.on("error", () => {});
    // mysql2 would follow a SET NAMES, and encode the bytes again. It has no option against that.
    const { charsetNumber } = connection.config;
    Object.defineProperty(connection.config, "charsetNumber", { get: () => charsetNumber, set: () => {} });
    await connection.query("SET NAMES utf8mb4");
    return {
        async run(sql) {
            const [result] = await connection.query(sql);
            return Array.isArray(result)
                ? { rows: result as unknown as string[][], warnings: 0 }
                : { rows: [], warnings: (result as ResultSetHeader).warningStatus };
        },
        async *rows(sql) {
            // The promise wrapper has no streams, and its types hide the connection that it wraps.
            const inner = (connection as unknown as { connection: Connection }).connection;
            const stream = inner.query(sql).stream();
            // mysql2 tells only the connection that it is lost, and would leave the stream open.
            const fail = (error: Error): void => void stream.destroy(error);
            inner.on("error", fail);
            try {
                yield* stream;
            } finally {
                inner.off("error", fail);
            }
        },
        close: () => connection.destroy(),
    };
}
