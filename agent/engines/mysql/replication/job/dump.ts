// A consistent mysqldump of a source that serves, and its GTID set. mysqldump's own way to that set needs a privilege
// that managed services withhold, and stalls the source behind any long query.
import { join } from "node:path";
import type { Program } from "../../../../backup/ports";
import { messageOf, TerminalError } from "../../../../core/errors";
import { waitUntil } from "../../../../core/timing";
import type { MysqlScratch } from "../../backup/scratch-server";
import { listTables, quoted } from "../../backup/selection";
import { optionFile } from "../../config";
import { type Login, type OpenSession, type Session, withSession } from "../../port";
import { isUsersSchema } from "../../sql";
import { readSource } from "../source";
import type { CheckedSource } from "./check";
import { mayLockServer } from "./obstacles";

/** The source's writers wait while a lock is asked for and held, so both are short. */
const [lockWaitMs, snapshotWaitMs] = [1000, 3000];
const [mostAttempts, pauseMs] = [20, 3000];

const dumpOptions = [
    ...["--single-transaction", "--set-gtid-purged=OFF", "--routines", "--events", "--triggers"],
    ...["--no-tablespaces", "--column-statistics=0", "--max-allowed-packet=1G", "--verbose"],
    "--init-command=SET SESSION max_execution_time = 0",
];

const filesOf = ({ scratch }: MysqlScratch): Record<"options" | "ca" | "log" | "dump", string> => {
    const file = (name: string): string => join(scratch.directory, name);
    return { options: file("dump.cnf"), ca: file("source-ca.pem"), log: file("dump.log"), dump: file("dump.sql") };
};

function writeOptions(work: MysqlScratch, { host, port, user, password, ca }: Login): void {
    const [{ disk }, files] = [work.context, filesOf(work)];
    const tls: Record<string, string> = ca
        ? { ssl_mode: "VERIFY_CA", ssl_ca: files.ca }
        : { get_server_public_key: "1" };
    if (ca) disk.replace(files.ca, ca);
    disk.replace(files.options, optionFile({ protocol: "TCP", host, port, user, password, ...tls }, "mysqldump"));
}

/** Holds up every commit, until the session ends. */
async function lock(source: Session, { survey }: CheckedSource, attempt: number): Promise<void> {
    await source.query(`SET lock_wait_timeout = ${lockWaitMs / 1000}`);
    // Some services grant RELOAD and still refuse the statement, so the two ways take turns.
    const takesTurns = survey.privileges.includes("LOCK TABLES");
    if (mayLockServer(survey.privileges) && (attempt % 2 === 1 || !takesTurns)) {
        // Even after it has given up, a flush keeps a table closed for as long as a query on it runs.
        const long = await source.query(
            "SELECT 1 FROM information_schema.PROCESSLIST WHERE COMMAND IN ('Query', 'Execute') AND INFO IS NOT NULL AND TIME > 1",
        );
        if (long.length > 0) throw new Error("a long query is running");
        return void (await source.query("FLUSH TABLES WITH READ LOCK", 2 * lockWaitMs));
    }
    // Writers that overlap would keep a read lock waiting for ever.
    const kind = (await readSource(source)).readOnly ? "READ" : "WRITE";
    const tables = (await listTables(source)).map((table) => `${quoted(table)} ${kind}`);
    if (tables.length > 0) await source.query(`LOCK TABLES ${tables.join(", ")}`, 2 * lockWaitMs);
}

interface Begun {
    gtids: string;
    /** Absent if there is no database. */
    program?: Program;
}

/** Starts mysqldump, and fails unless no transaction was committed while it took its snapshot. */
async function begin(work: MysqlScratch, source: Session, locked: boolean): Promise<Begun> {
    const [{ disk, clock, startProgram }, files] = [work.context, filesOf(work)];
    const { executed: gtids } = await readSource(source);
    const schemas = await source.query<{ name: string }>(
        `SELECT SCHEMA_NAME AS name FROM information_schema.SCHEMATA WHERE ${isUsersSchema("SCHEMA_NAME")}`,
    );
    if (schemas.length === 0) return { gtids };
    disk.remove(files.log);
    const program = startProgram("mysqldump", [
        `--defaults-file=${files.options}`,
        ...dumpOptions,
        ...[`--log-error=${files.log}`, `--result-file=${files.dump}`],
        ...["--databases", "--", ...schemas.map(({ name }) => name)],
    ]);
    // It sets its first savepoint straight after it has started its transaction.
    const hasSnapshot = (): boolean => disk.read(files.log)?.includes("Setting savepoint") === true;
    try {
        await waitUntil(clock, () => !program.running || hasSnapshot(), snapshotWaitMs, 5);
        if (!program.running) await ended(work, program);
        if (!hasSnapshot()) throw new Error("mysqldump is slow to connect");
        // A transaction is visible a moment before it is in gtid_executed, and owns its GTID until then.
        const [row] = await source.query<{ owned: string }>("SELECT @@GLOBAL.gtid_owned AS owned");
        if ((!locked && row?.owned) || (await readSource(source)).executed !== gtids)
            throw new Error("a transaction was committed meanwhile");
        return { gtids, program };
    } catch (error) {
        await program.kill();
        throw error;
    }
}

async function ended(work: MysqlScratch, program: Program): Promise<void> {
    await program.ended.catch((error: unknown) => {
        const log = work.context.disk.read(filesOf(work).log) ?? "";
        const cause = log.split("\n").findLast((line) => line.startsWith("mysqldump:")) ?? messageOf(error);
        const fix = /definition has changed/.test(cause) ? " Change no schema at the source during the copy." : "";
        throw new TerminalError(`The dump of the source failed: ${cause}${fix}`);
    });
}

/** Returns the dump's file, if the source has any database. */
export async function dumpSource(
    work: MysqlScratch,
    openSession: OpenSession,
    checked: CheckedSource,
): Promise<{ file?: string; gtids: string }> {
    const { context, scratch } = work;
    writeOptions(work, checked.login);
    const attempt = (number: number): Promise<Begun> =>
        withSession(
            () => openSession(checked.login),
            async (source) => {
                // A source that is quiet needs no lock.
                if (number > 0) await lock(source, checked, number);
                return begin(work, source, number > 0);
            },
        );
    for (let number = 0; ; number++) {
        const begun = await attempt(number).catch((error: unknown) => {
            if (error instanceof TerminalError) throw error;
            return messageOf(error);
        });
        if (typeof begun !== "string") {
            const { gtids, program } = begun;
            if (program) await scratch.filledBy(`dumping ${checked.address}`, () => ended(work, program));
            return { gtids, file: program && filesOf(work).dump };
        }
        context.log(`has no consistent snapshot of the source yet: ${begun}`);
        if (number === mostAttempts) {
            const fix = "Try again when no long transaction runs there, or give a dump of your own as restore.file.";
            throw new TerminalError(`The source's writes could not be paused for a snapshot (${begun}). ${fix}`);
        }
        if (number > 0) await context.clock.sleep(pauseMs);
    }
}
