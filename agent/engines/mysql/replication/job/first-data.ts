// A follower's first data: a clone or a dump of the source, or a restore, with the source's GTID set and accounts.
import type { EngineBackup, LoadedData } from "../../../../backup/engine-backup";
import { counting } from "../../../../backup/progress";
import { type MysqlSpec, settingOf } from "../../../../contract/mysql";
import type { SourceSpec } from "../../../../contract/replication";
import { messageOf, TerminalError } from "../../../../core/errors";
import type { Bytes } from "../../../../core/ports/disk";
import { minorOf } from "../../../../core/versions";
import { cloneServer } from "../../backup/clone";
import { loadUnchanged } from "../../backup/dump";
import { readExecuted } from "../../backup/replay";
import { detach, restoreBackup } from "../../backup/restore";
import { addTimeZones, dataIn, initialize, type MysqlScratch, withServer } from "../../backup/scratch-server";
import { compact, subtract } from "../../gtids";
import { type OpenScriptSession, type OpenSession, type Session, unlimitedMs, withSession } from "../../port";
import { applyDeclared, readDeclared } from "../../provision";
import { account } from "../../sql";
import { applyCopies, planCopies, readRecipient } from "../account-copies";
import { briefly, readSource } from "../source";
import { isServersOwn, readDefiners, readSourceAccounts } from "../source-accounts";
import { type CheckedSource, checkSource } from "./check";
import { dumpSource } from "./dump";
import type { Survey } from "./survey";

/** Why the source cannot be cloned. */
export function whyNoClone({ variables, hasClonePlugin, privileges }: Survey, spec: MysqlSpec): string | undefined {
    const differs = (name: string, usual: string): boolean =>
        variables[name] !== (settingOf(spec.settings, name) ?? usual);
    if (minorOf(variables.version ?? "") !== spec.version) return `it runs another version than ${spec.version}`;
    if (!hasClonePlugin) return "it lacks the clone plugin";
    if (!privileges.includes("BACKUP_ADMIN")) return "the account lacks BACKUP_ADMIN";
    return differs("lower_case_table_names", "0") ? "its lower_case_table_names differs" : undefined;
}

class FirstData {
    constructor(
        private readonly work: MysqlScratch,
        private readonly openSession: OpenSession,
        private readonly openScript: OpenScriptSession,
        private readonly checked: CheckedSource,
    ) {}

    async copy(): Promise<LoadedData> {
        const { work, openSession, checked } = this;
        const { context, scratch, progress } = work;
        const { address, login, survey } = checked;
        const why =
            whyNoClone(survey, work.spec) ??
            (await cloneServer(work, openSession, login, survey.dataBytes).then(
                () => undefined,
                (error: unknown) => `its clone failed: ${messageOf(error).replace(/\.$/, "")}`,
            ));
        if (why === undefined) {
            const notes = await withServer(work, openSession, async (own) => this.adopt(own, await readExecuted(own)));
            return { directory: dataIn(work), origin: `a clone of ${address}`, passedOver: notes };
        }
        context.log(`dumps the source, as ${why}`);
        scratch.empty();
        const { file, gtids } = await dumpSource(work, openSession, checked);
        const count = progress.transfer(`loading the dump of ${address}`, file ? await context.disk.sizeOf(file) : 0);
        const content = file ? counting(count)(context.disk.readRange(file, 0, Infinity)) : [];
        const loaded = await this.load(["the source's dump", content], gtids);
        if (file) await context.disk.removeLarge(file);
        return { ...loaded, origin: `a dump of ${address}, as ${why}` };
    }

    /** Without `gtids`, the file must name them. */
    async load(file: [name: string, content: Bytes], gtids?: string, database?: string): Promise<LoadedData> {
        const { work, openSession } = this;
        await initialize(work);
        return withServer(work, openSession, async (own) => {
            await addTimeZones(work, openSession);
            const { adapted, gtids: named } = await loadUnchanged(own, this.openScript, file, database);
            const position = gtids ?? named;
            if (!position) {
                const fix = "Dump with --single-transaction --set-gtid-purged=ON, or remove restore.";
                throw new TerminalError(
                    `${file[0]} has no GTID set, so it is not known where to follow the source from. ${fix}`,
                );
            }
            return { directory: dataIn(work), adapted, passedOver: await this.adopt(own, position) };
        });
    }

    /** Makes the scratch server's data a follower's. Returns what the user must be told. */
    async adopt(own: Session, gtids: string): Promise<string[]> {
        const { work, checked } = this;
        const { context, spec } = work;
        const { accounts, definers } = await withSession(
            () => this.openSession(checked.login),
            async (source) => {
                await this.checkPosition(source, compact(gtids));
                return { accounts: await readSourceAccounts(source), definers: await readDefiners(source) };
            },
        );
        for (const { user, host } of await own.query<Record<"user" | "host", string>>(
            "SELECT User AS user, Host AS host FROM mysql.user",
        ))
            if (!isServersOwn(user)) await own.query(`DROP USER ${account(user, host)}`, unlimitedMs);
        // The members load their own plugins, and their image may lack the source's.
        for (const table of ["plugin", "component"]) await own.query(`DELETE FROM mysql.${table}`);
        const declared = await readDeclared(context, spec, (await context.statefulSet()).metadata?.uid);
        await applyDeclared(own, { ...declared, databases: [] });
        const { copies, notes } = planCopies(accounts, definers, await readRecipient(own, []));
        const failures = await applyCopies(own, copies);
        await detach(work, own, compact(gtids));
        return [...checked.notes, ...notes, ...failures];
    }

    private async checkPosition(source: Session, gtids: string): Promise<void> {
        const { executed, purged } = await readSource(source);
        const [extra, gone] = [subtract(gtids, executed), subtract(purged, gtids)];
        if (extra) {
            const fix = "Give a backup or a dump of that server, or remove restore.";
            throw new TerminalError(
                `The data has transactions that ${this.checked.address} lacks (${briefly(extra)}). ${fix}`,
            );
        }
        if (gone) {
            const fix = "Have it keep its binary logs for longer, and copy or restore newer data.";
            throw new TerminalError(
                `${this.checked.address} has purged transactions that the data lacks (${briefly(gone)}). ${fix}`,
            );
        }
    }
}

/** The same, but a spec with `replicateFrom` gets a follower's data. */
export function withSources(
    backup: EngineBackup<MysqlSpec>,
    openSession: OpenSession,
    openScript: OpenScriptSession,
): EngineBackup<MysqlSpec> {
    async function check(work: MysqlScratch, source: SourceSpec, copies: boolean): Promise<FirstData> {
        work.progress.begin("checking the source");
        const checked = await checkSource({ ...work, source }, openSession, copies);
        return new FirstData(work, openSession, openScript, checked);
    }
    const sourceOf = ({ spec }: MysqlScratch): SourceSpec | undefined =>
        spec.tableRestore ? undefined : spec.replicateFrom?.source;

    return {
        ...backup,
        async initialize(work) {
            const source = sourceOf(work);
            if (source) return (await check(work, source, true)).copy();
            if (!backup.initialize) throw new Error("there is nothing to initialise the data with");
            return backup.initialize(work);
        },
        async importFile(work, content, restore) {
            const source = sourceOf(work);
            if (!source) return backup.importFile(work, content, restore);
            return (await check(work, source, false)).load([restore.file ?? "", content], undefined, restore.database);
        },
        async restore(work, choice, restore) {
            const source = sourceOf(work);
            if (!source) return backup.restore(work, choice, restore);
            const data = await check(work, source, false);
            return restoreBackup(work, openSession, choice, restore, async (own) =>
                data.adopt(own, await readExecuted(own)),
            );
        },
    };
}
