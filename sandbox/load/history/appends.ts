// MySQL's workload: transactions that each append a value to one list. tests/chaos/appends.ts judges it.
import type { ResultSetHeader } from "mysql2/promise";
import { connectToMysql, type MysqlTarget, setUpMysql } from "../mysql-connection";
import type { Operation, Workload } from "./clients";

/** The input is a value that is sent only once, and the output is the position in the list that it got. */
export type Append = Operation<number, number>;

// The counter's row stays locked until the commit, so positions are in commit order. All goes in one packet, so that
// a client which is cut off leaves no open transaction to hold that lock.
const transaction = (value: number): string => `BEGIN;
    UPDATE append_counter SET position = LAST_INSERT_ID(position + 1) WHERE id = 1;
    INSERT INTO appends (position, value) VALUES (LAST_INSERT_ID(), ${value});
    COMMIT`;

// Otherwise abandoned sessions would queue behind a stalled commit, and use up the server's connections.
const sessionSql = "SET innodb_lock_wait_timeout = 1";

/** Fails if the database has a list already, whose values no client of this history sent. */
export async function appends(target: MysqlTarget): Promise<Workload<number, number>> {
    await setUpMysql(
        target,
        // No unique key on the value, which would hide a doubled write.
        "CREATE TABLE appends (position BIGINT PRIMARY KEY, value BIGINT NOT NULL)",
        "CREATE TABLE append_counter (id INT PRIMARY KEY, position BIGINT NOT NULL)",
        "INSERT INTO append_counter VALUES (1, 0)",
    );
    let sent = 0;
    return () => {
        const query = connectToMysql(target, sessionSql, { multipleStatements: true });
        return {
            next: () => ++sent,
            async send(value, host) {
                const [, update] = (await query(transaction(value), host)) as ResultSetHeader[];
                return update?.insertId ?? 0;
            },
        };
    };
}
