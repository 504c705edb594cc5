// The time zone tables, which the stock image's entry point would have loaded. Each server loads its own, outside the
// binary log, so they cost no transaction and are there before the server joins a group.
import { mysqlPaths, type MysqlSpec, settingOf } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf, TerminalError } from "../../core/errors";
import type { Disk } from "../../core/ports/disk";
import { Group } from "./group";
import { isServerError, type OpenSession, type Session, unlimitedMs, withSession } from "./port";
import { literal } from "./sql";
import { batchedInserts } from "./time-zone-sql";

export async function hasTimeZones(session: Session): Promise<boolean> {
    return (await session.query("SELECT 1 FROM mysql.time_zone_name LIMIT 1")).length > 0;
}

/** Loads all of the file or nothing. It changes the session's database, so give it one of its own. */
export async function loadTimeZones(session: Session, disk: Disk, file: string): Promise<void> {
    for (const statement of ["USE mysql", "SET sql_log_bin = OFF", "START TRANSACTION"]) await session.query(statement);
    for await (const insert of batchedInserts(disk.readRange(file, 0, Infinity)))
        await session.query(insert, unlimitedMs);
    // Of zone files in the "slim" format, the program makes zones that are all UTC.
    if ((await session.query("SELECT 1 FROM time_zone_transition LIMIT 1")).length === 0)
        throw new Error("the image's mysql_tzinfo_to_sql made no usable zones of /usr/share/zoneinfo");
    await session.query("COMMIT", unlimitedMs);
}

export async function applyDefaultTimeZone(session: Session, settings: Record<string, string>): Promise<void> {
    const zone = settingOf(settings, "default_time_zone");
    if (zone === undefined) return;
    await session.query(`SET GLOBAL time_zone = ${literal(zone)}`).catch((error: unknown) => {
        if (!isServerError(error)) throw error;
        throw new TerminalError(
            `mysqld rejects settings.default_time_zone: ${messageOf(error)}\nCorrect it and run pulumi up again.`,
        );
    });
}

export class TimeZones {
    /** Why the member cannot serve in the zone that `settings` names. */
    fault: string | undefined;
    private failed = false;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly session: Session,
        private readonly openSession: OpenSession,
    ) {}

    /** For a member that is about to enter a group. False means that it must observe again first. */
    async areReady(): Promise<boolean> {
        const { cache, session } = this;
        // On a full volume the load would hang, while the group may need this member's vote.
        if (!this.failed && !cache.diskProbe.fault && !(await hasTimeZones(session))) {
            await this.load();
            return false;
        }
        try {
            await applyDefaultTimeZone(session, cache.spec.settings);
            this.fault = undefined;
        } catch (error) {
            if (!(error instanceof TerminalError)) throw error;
            this.fault = error.message;
            await cache.context.clock.sleep(1000);
        }
        return this.fault === undefined;
    }

    private async load(): Promise<void> {
        const { context, self } = this.cache;
        // read_only and offline_mode stay on.
        await this.session.query("SET GLOBAL super_read_only = OFF");
        try {
            await withSession(this.openSession, (own) => loadTimeZones(own, context.disk, mysqlPaths.timeZones));
        } catch (error) {
            // A mysqld that stopped meanwhile gets another attempt.
            if (!(await this.session.query("SELECT 1").then(Boolean, () => false))) throw error;
            this.failed = true;
            await context.recordEvent("NoTimeZones", `${self} knows no named time zones: ${messageOf(error)}.`);
        } finally {
            await new Group(this.session).setWritable(false);
        }
    }
}
