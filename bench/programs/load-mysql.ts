// One connection that writes in transactions of 8 MB. It runs in the control plane's network.
import { createConnection } from "mysql2/promise";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { programConfig } from "../../sandbox/node/program-config";

export interface LoadConfig {
    /** A user's Secret. */
    login: Record<string, string>;
    /** `update` rewrites the first large rows. */
    kind: "large rows" | "small rows" | "update";
    transactions: number;
    pauseMs?: number;
}

const { login, kind, transactions, pauseMs = 0 } = programConfig<LoadConfig>();

function statementOf(round: number): string {
    if (kind === "update")
        return `UPDATE large SET content = REVERSE(content) WHERE id > ${(round % 20) * 1000} ORDER BY id LIMIT 1000`;
    const [table, rowBytes] = kind === "large rows" ? ["large", 8000] : ["small", 200];
    const text = randomBytes(6e6).toString("base64");
    const rows = Array.from(
        { length: 8e6 / rowBytes },
        (_, row) => `('${text.slice(row * rowBytes, (row + 1) * rowBytes)}')`,
    );
    return `INSERT INTO ${table} (content) VALUES ${rows.join(",")}`;
}

async function load(): Promise<void> {
    const { host, username: user, password, database, "ca.crt": ca } = login;
    const connection = await createConnection({ host, user, password, database, ssl: { ca } });
    let stopped = false;
    process.stdin.on("end", () => (stopped = true)).resume();
    for (const table of ["large", "small"])
        await connection.query(
            `CREATE TABLE IF NOT EXISTS ${table} (id INT PRIMARY KEY AUTO_INCREMENT, content VARBINARY(8000))`,
        );
    let round = 0;
    for (; round < transactions && !stopped; round++)
        await Promise.all([connection.query(statementOf(round)), sleep(pauseMs)]);
    await connection.end();
    process.stdout.write(`${round}\n`, () => process.exit(0));
}

void load();
