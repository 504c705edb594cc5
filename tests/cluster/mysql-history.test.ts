// Shows that the chaos run's check of MySQL passes a sound server, and fails each planted bug.
import assert from "node:assert/strict";
import { type Append, appends } from "../../sandbox/load/history/appends";
import type { Client } from "../../sandbox/load/history/clients";
import { clientsAdvance, Recorder } from "../../sandbox/load/history/recorder";
import { waitFor } from "../../sandbox/support/wait";
import { judgeAppends, type Row, selectRows } from "../chaos/appends";
import { beatMs, historyDuring, planted } from "../chaos/loopback/clients";
import { startMysql } from "../chaos/loopback/mysql";
import { loopback, Servers } from "../chaos/loopback/servers";

describe("the check for lost, doubled and reordered writes, on a real MySQL", () => {
    const servers = new Servers();
    let mysql: Awaited<ReturnType<typeof startMysql>>;
    before(async () => (mysql = await startMysql(servers)));
    after(() => servers.end());

    const rowsOf = async (database: string) => (await mysql.sql(selectRows(database))) as Row[];
    const acknowledged = (history: Append[]) => history.filter(({ output }) => output !== undefined);
    const twentyMore = (history: Append[]) => {
        const target = acknowledged(history).length + 20;
        return waitFor("appends to be acknowledged", 60, () => acknowledged(history).length >= target);
    };

    /** Commits wait for longer than a client does, and then go through, as when a group loses its quorum for a while. */
    const stallCommits = (database: string) =>
        mysql.sql(`CREATE TRIGGER ${database}.stall BEFORE INSERT ON ${database}.appends
            FOR EACH ROW DO IF(NEW.position = 10, SLEEP(1.2), 0)`);

    describe("with sound clients", () => {
        let history: Append[];
        before(async () => {
            const schedule = { routes: [[], [loopback], [loopback]], beatMs, longestMinutes: 5 };
            const recorder = Recorder.mysql(await mysql.addDatabase("sound"), schedule, servers.launch);
            try {
                await clientsAdvance(recorder.history, 3);
                await mysql.sql("FLUSH TABLES WITH READ LOCK; DO SLEEP(1.3)");
                await twentyMore(recorder.history);
            } finally {
                history = await recorder.stop();
            }
        });

        /** Judges the server's rows beside a second member's, which are a copy with `change` made to it. */
        async function withChangedCopy(change: string) {
            await mysql.sql(`DROP DATABASE IF EXISTS copy; CREATE DATABASE copy; USE copy;
                CREATE TABLE appends SELECT * FROM sound.appends; ${change}`);
            return judgeAppends(history, { first: await rowsOf("sound"), second: await rowsOf("copy") });
        }

        it("passes, although some writes timed out", async () => {
            assert.ok(acknowledged(history).length < history.length);
            assert.deepEqual(await withChangedCopy("DO 1"), []);
        });

        it("fails a member that lacks a row", async () => {
            const { input, output } = acknowledged(history).at(-1);
            const [problem] = await withChangedCopy(`DELETE FROM appends WHERE value = ${input}`);
            assert.equal(problem, `second has lost writes (1): ${input}, acknowledged at position ${output}`);
        });

        it("fails a member that has two writes the other way round", async () => {
            const [a, b] = [acknowledged(history)[0].input, acknowledged(history).at(-1).input];
            const problems = await withChangedCopy(
                `UPDATE appends SET value = ${a + b} - value WHERE value IN (${a}, ${b})`,
            );
            assert.match(
                problems.join("\n"),
                /^second has reordered .*\nsecond has moved .*\nsecond differs from first/,
            );
        });
    });

    type Send = Client<number, number>["send"];

    async function withFaultyClient(database: string, faulty: (send: Send) => Send, prepare?: typeof stallCommits) {
        const workload = await appends(await mysql.addDatabase(database));
        await prepare?.(database);
        const history = await historyDuring(planted(workload, faulty), [[]], twentyMore);
        return judgeAppends(history, { only: await rowsOf(database) });
    }

    it("fails a client that blindly retries a write which timed out", async () => {
        const retrying = (send: Send) => (value, host) => send(value, host).catch(() => send(value, host));
        assert.match((await withFaultyClient("retries", retrying, stallCommits)).join(), /^only has doubled writes/);
    });

    it("fails a client that acknowledges a write at once, and sends it after the next", async () => {
        const writingBehind = (send: Send) => async (value, host) => {
            if (value === 5) return 6;
            const position = await send(value, host);
            if (value === 6) await send(5, host);
            return position;
        };
        assert.deepEqual(await withFaultyClient("behind", writingBehind), [
            "only has reordered writes (1): 5 is after 6, but was acknowledged before that was sent",
        ]);
    });
});
