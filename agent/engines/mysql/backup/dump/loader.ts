// Runs a file's statements on the scratch server, one at a time.
import { messageOf, TerminalError } from "../../../../core/errors";
import type { Bytes } from "../../../../core/ports/disk";
import { errorNumberOf, isServerError, type ScriptSession, type Session, unlimitedMs } from "../../port";
import { identifier, systemSchemas } from "../../sql";
import { isEmpty } from "./fit-tables";
import { adapt, objectOf } from "./adapt";
import { dropConstraintName } from "./adapt-table";
import type { Adaptations } from "./adaptations";
import { Completeness } from "./completeness";
import { errors, explain, isWrongCharacterSet } from "./errors";
import { insertWithoutGenerated } from "./generated-columns";
import { linesOf } from "./lines";
import type { StandInDefiners } from "./stand-in-definers";
import { Splitter, type Statement } from "./statements";
import { decoded, type Dialect, encoded, Sql, tokensOf } from "./tokens";

export interface Load {
    script: ScriptSession;
    session: Session;
    adaptations: Adaptations;
    standIns: StandInDefiners;
    /** The argument that the statements come from, whose `database` a message may ask for. */
    argument: "restore" | "initSql";
    /** That argument's `database`. */
    database?: string;
    /** The program's databases. */
    declared: string[];
    /** Whether the caller gives the data the file's GTID set. */
    keepsGtids?: true;
}

const isSystem = (schema: string): boolean => systemSchemas.includes(schema.toLowerCase());

/** The index of the table that a statement with rows, or one like LOCK TABLES, is for. */
function tableOf(sql: Sql): number | undefined {
    if (!sql.carriesRows && !sql.is(0, /^(DELETE|TRUNCATE|LOCK)$/)) return undefined;
    return sql.skip(1, /^(LOW_PRIORITY|HIGH_PRIORITY|DELAYED|IGNORE|INTO|FROM|TABLES?)$/);
}

/** Replication's position and global variables belong to the server that was dumped. */
const isForOldServer = (sql: Sql): boolean =>
    sql.is(0, /^(CHANGE|START|STOP|RESET)$/, /^(MASTER|REPLICATION|SLAVE|REPLICA|ALL)$/) ||
    (sql.is(0, "SET") && sql.is(sql.is(1, "@", "@") ? 3 : 1, /^(GLOBAL|PERSIST|PERSIST_ONLY)$/));

/** The statements between two delimiters, up to one that has a body. Only mysqld can tell where that ends. */
function* partsOf(text: string, dialect: Dialect): Generator<string, void, void> {
    let [start, end] = [0, 0];
    for (const token of tokensOf(text, dialect)) {
        if (token.keyword === ";") {
            const part = text.slice(start, token.start);
            const sql = new Sql(part, dialect);
            if (/^(PROCEDURE|FUNCTION|TRIGGER|EVENT)$/.test(objectOf(sql)?.kind ?? "") && !sql.is(0, "DROP"))
                return yield text.slice(start);
            if (end > start) yield part;
            start = token.end;
        }
        end = token.end;
    }
    if (end > start || start === 0) yield text.slice(start);
}

export class Loader {
    /** The GTID set that the file says it holds. */
    gtids: string | undefined;
    private readonly dialect: Dialect = { characterSet: "utf8mb4", backslashEscapes: true };
    private readonly completeness = new Completeness();
    private readonly fallback: string | undefined;
    /** The database in use. */
    private current = "";
    /** The database that mysqldump's header names, until the file turns out to need it or to name its own. */
    private implied: string | undefined;

    constructor(private readonly load: Load) {
        this.fallback = load.database ?? (load.declared.length === 1 ? load.declared[0] : undefined);
    }

    async run(source: string, content: Bytes): Promise<void> {
        const splitter = new Splitter(this.dialect);
        if (this.fallback !== undefined) await this.enter(this.fallback);
        await this.readDialect();
        for await (const lines of linesOf(content))
            for (const line of lines) for (const statement of splitter.take(line)) await this.take(source, statement);
        for (const statement of splitter.end()) {
            this.completeness.see(statement);
            // A truncated file explains an error in its last statement.
            this.completeness.check();
            await this.take(source, statement);
        }
        this.completeness.check();
        await this.load.script.run("COMMIT");
    }

    private async take(source: string, statement: Statement): Promise<void> {
        this.completeness.see(statement);
        if (statement.isComment) {
            const named = /^-- Host: .* Database: (.*[^ \t])/.exec(statement.text)?.[1];
            if (named !== undefined && this.load.database === undefined) this.implied = decoded(named);
            return;
        }
        try {
            for (const text of statement.mayBeSeveral ? partsOf(statement.text, this.dialect) : [statement.text])
                await this.apply(new Sql(text, this.dialect));
        } catch (error) {
            if (!(error instanceof TerminalError) && !isServerError(error)) throw error;
            throw new TerminalError(
                `Line ${statement.line} of ${source}: ${explain(error, this.load.argument, this.dialect.characterSet)}`,
            );
        }
    }

    private async apply(sql: Sql): Promise<void> {
        const { adaptations, standIns, argument } = this.load;
        const object = objectOf(sql);
        if (sql.is(0, /^(SOURCE|SYSTEM|\\)$/))
            throw new TerminalError(
                "This is a command of the mysql program, and only SQL is run. Put its statements in its place.",
            );
        if (sql.is(0, "SET") && sql.find("GTID_PURGED").length > 0) {
            this.gtids = sql.valueAt(sql.tokens.length - 1);
            if (this.load.keepsGtids) return;
        }
        if (isForOldServer(sql))
            return adaptations.add(
                "Left out what belongs in settings, or to the old server",
                sql.slice(0, sql.is(1, "@") ? 5 : 2),
            );
        if (sql.is(0, "USE")) return this.use(sql);
        if (object?.kind === "DATABASE") return this.changeDatabase(sql, object.at);

        const isForAccount = /^(USER|ROLE)$/.test(object?.kind ?? "") || sql.is(0, /^(GRANT|REVOKE)$/);
        const at = isForAccount ? undefined : (object?.at ?? tableOf(sql));
        if (at !== undefined) {
            if (this.implied !== undefined) await this.enter(this.implied);
            const schema = sql.is(at + 1, ".") ? sql.valueAt(at) : this.current;
            if (isSystem(schema)) return adaptations.add("Left out changes to the server's own schemas", schema);
        }
        if (!sql.carriesRows) {
            adapt(sql, adaptations);
            await (isForAccount ? standIns.giveWayTo(sql) : standIns.createFor(sql));
        }
        await this.execute(sql.text).catch((error: unknown) => {
            if (!isForAccount || argument !== "restore" || !isServerError(error)) throw error;
            adaptations.add(
                "Left out statements for accounts, which belong under users",
                `error ${errorNumberOf(error)}`,
            );
        });
        if (sql.is(0, "SET") && sql.find(/^(NAMES|CHARACTER|CHARSET|CHARACTER_SET_CLIENT|SQL_MODE)$/).length > 0)
            await this.readDialect();
    }

    private async use(sql: Sql): Promise<void> {
        // The `mysql` program takes any name without quotes.
        const name = sql.tokens.length === 2 ? sql.valueAt(1) : sql.slice(1, sql.tokens.length - 1);
        await this.execute(`USE ${identifier(name)}`);
        [this.current, this.implied] = [decoded(name), undefined];
    }

    private async changeDatabase(sql: Sql, at: number): Promise<void> {
        const { session, adaptations } = this.load;
        const name = decoded(sql.valueAt(at));
        if (isSystem(name)) return adaptations.add("Left out changes to the server's own schemas", name);
        if (sql.is(0, "ALTER") && this.implied !== undefined) await this.enter(this.implied);
        // The fallback was made before the file could say how, so the file's own statement takes its place.
        const remakes = sql.is(0, "CREATE") && name === this.fallback;
        if (remakes && (await isEmpty(session, name)))
            await this.load.script.run(`DROP DATABASE IF EXISTS ${sql.slice(at)}`);
        adapt(sql, adaptations);
        await this.execute(sql.text);
        if (remakes && this.current === name) await this.execute(`USE ${sql.slice(at)}`);
    }

    /** Creates the database if need be, and uses it. */
    private async enter(name: string): Promise<void> {
        const { script, session } = this.load;
        [this.current, this.implied] = [name, undefined];
        if (isSystem(name)) return;
        await session.query(`CREATE DATABASE IF NOT EXISTS ${identifier(name)}`, unlimitedMs);
        await script.run("SET character_set_client = utf8mb4");
        await script.run(`USE ${encoded(identifier(name))}`);
        await script.run(`SET character_set_client = ${this.dialect.characterSet}`);
    }

    private async readDialect(): Promise<void> {
        const [[characterSet = "", mode = ""] = []] = (
            await this.load.script.run("SELECT @@character_set_client, @@sql_mode")
        ).rows;
        Object.assign(this.dialect, { characterSet, backslashEscapes: !mode.includes("NO_BACKSLASH_ESCAPES") });
    }

    private async execute(text: string): Promise<void> {
        const { script } = this.load;
        const { warnings } = await script.run(text).catch((error: unknown) => this.mend(text, error));
        if (warnings === 0) return;
        // Outside strict mode, which dumps turn off, mysqld would cut the value off at that byte.
        const cut = (await script.run("SHOW WARNINGS")).rows.find(([, code, message = ""]) =>
            isWrongCharacterSet(Number(code), message),
        );
        if (cut) throw Object.assign(new TerminalError(cut[2]), { errno: errors.incorrectString });
    }

    /** Runs a failed statement in another way, if there is one. */
    private async mend(text: string, error: unknown): Promise<{ warnings: number }> {
        const { script, session, declared, adaptations } = this.load;
        const [sql, number] = [new Sql(text, this.dialect), errorNumberOf(error)];
        const named = /'(.*)'/.exec(messageOf(error))?.[1] ?? "";
        const table = tableOf(sql);
        if (number === errors.unknownDatabase && declared.includes(decoded(named))) {
            await session.query(`CREATE DATABASE ${identifier(decoded(named))}`, unlimitedMs);
            await this.execute(text);
        } else if (
            (number === errors.duplicateCheck || number === errors.duplicateForeignKey) &&
            dropConstraintName(sql, named)
        ) {
            adaptations.add("Renamed constraints whose names another table has", decoded(named));
            await this.execute(sql.text);
        } else if (number === errors.generatedValue && table !== undefined && !sql.is(0, "UPDATE")) {
            adaptations.add("Computed generated columns anew", decoded(sql.valueAt(table)));
            await insertWithoutGenerated(script, sql, table);
        } else {
            throw error;
        }
        return { warnings: 0 };
    }
}
