// Inserts rows through a Service.
import { runWriter } from "./loop";
import { connectToMysql, type MysqlTarget, setUpMysql } from "./mysql-connection";

runWriter<MysqlTarget>(async (target, { redial }) => {
    await setUpMysql(
        target,
        "CREATE TABLE IF NOT EXISTS writes (id BIGINT PRIMARY KEY, attempts INT NOT NULL DEFAULT 1)",
    );
    const query = connectToMysql(target, "SET session_track_gtids = OWN_GTID", { redial });
    return async (number, host) => {
        // A retry changes the row even if the first attempt was committed, so that its answer is a commit's too.
        const sql = `INSERT INTO writes (id) VALUES (${number}) ON DUPLICATE KEY UPDATE attempts = attempts + 1`;
        const result = await query(sql, host);
        const [gtid = ""] = (result as { stateChanges?: { gtids: string[] } }).stateChanges?.gtids ?? [];
        return [gtid.split(":")[0] ?? "", gtid];
    };
});
