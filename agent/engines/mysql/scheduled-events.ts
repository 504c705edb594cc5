// Runs the user's scheduled events on the primary, and on no other member.
import type { MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { PeerCall } from "../../core/peers";
import type { PeerRoute } from "../../core/ports/network";
import { Stopwatch } from "../../core/timing";
import { runsEvents } from "./config";
import { decideEvents, type EventState, stateOf, versionOf } from "./decide-events";
import { alterEvent, readEvents, type StoredEvent } from "./event-dictionary";
import { errorNumberOf, type OpenSession, type Session, withSession } from "./port";
import { literal } from "./sql";

/** In the mysql schema, which a dump of the user's databases and a reader of the binary logs leave out. */
const table = "mysql.quorate_events";
const noSuchTable = 1146;

const eventStates = new PeerCall<void, EventState[]>("eventStates");

/** How often the peers are asked about an event whose state is unknown, and for how long before the user is told. */
const unknownSeconds = { ask: 5, tell: 60 };

/** An event that cannot be altered must not keep the scheduler off for the others. */
const mostAttempts = 3;

export const eventsRoute = (openSession: OpenSession): PeerRoute =>
    eventStates.route(async () =>
        (await withSession(openSession, readEvents)).flatMap((event) => stateOf(event) ?? []),
    );

async function readRecorded(session: Session): Promise<EventState[]> {
    const rows = await session
        .query<EventState>(`SELECT schema_name AS schemaName, name, altered, enabled FROM ${table}`)
        .catch((error: unknown) => {
            if (errorNumberOf(error) !== noSuchTable) throw error;
            return [];
        });
    return rows.map((row) => ({ ...row, enabled: Boolean(row.enabled) }));
}

async function writeRecorded(
    session: Session,
    record: EventState[],
    forget: EventState[],
    first: boolean,
): Promise<void> {
    if (first && record.length > 0) {
        await session.query(
            `CREATE TABLE IF NOT EXISTS ${table} (schema_name VARCHAR(64), name VARCHAR(64), altered BIGINT NOT NULL,
            enabled BOOL NOT NULL, PRIMARY KEY (schema_name, name)) ENGINE = InnoDB COLLATE = utf8mb4_bin`,
        );
    }
    for (const { schemaName, name, altered, enabled } of record)
        await session.query(
            `REPLACE INTO ${table} VALUES (${literal(schemaName)}, ${literal(name)}, ${altered}, ${enabled})`,
        );
    for (const { schemaName, name } of forget)
        await session.query(
            `DELETE FROM ${table} WHERE schema_name = ${literal(schemaName)} AND name = ${literal(name)}`,
        );
}

const namesOf = (events: StoredEvent[]): string =>
    events.map(({ schemaName, name }) => `${schemaName}.${name}`).join(", ");

export class ScheduledEvents {
    /** What this process last made of the scheduler. It acts on changes only, so a SET GLOBAL by hand holds till then. */
    private schedulerOn: boolean | undefined;
    private askedAtMs = -Infinity;
    private told: string | undefined;
    private lastPass: Promise<unknown> = Promise.resolve();
    private readonly failures = new Map<string, number>();
    private readonly stopwatch: Stopwatch;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly session: Session,
    ) {
        this.stopwatch = new Stopwatch(cache.context.clock);
    }

    /** Returns what the user must be told. With `thorough`, the peers are asked whenever they last were. */
    reconcile(takesWrites: boolean, thorough = false): Promise<string | undefined> {
        const pass = this.lastPass.then(() => this.pass(takesWrites, thorough));
        this.lastPass = pass.catch(() => undefined);
        return pass;
    }

    private async pass(takesWrites: boolean, thorough: boolean): Promise<string | undefined> {
        const { cache, session } = this;
        const any = takesWrites && (await session.query("SELECT 1 FROM information_schema.EVENTS LIMIT 1")).length > 0;
        if (!any) this.failures.clear();
        const unknown = any ? await this.settle(thorough) : [];
        await this.setScheduler(takesWrites && runsEvents(cache.spec.settings));
        const seconds = this.stopwatch.seconds("unknown", unknown.length > 0);
        if (unknown.length === 0) return (this.told = undefined);
        const message = `These events stay off, as it is not known whether they were enabled: ${namesOf(unknown)}. As its definer, run ALTER EVENT with ENABLE or DISABLE on each.`;
        if (message !== this.told && (thorough || seconds > unknownSeconds.tell)) {
            this.told = message;
            await cache.context.recordEvent("EventsLeftOff", message);
        }
        return message;
    }

    /** Returns the events that stay off for want of a state. */
    private async settle(thorough: boolean): Promise<StoredEvent[]> {
        const { session } = this;
        const { clock } = this.cache.context;
        const [events, recorded] = [await readEvents(session), await readRecorded(session)];
        let steps = decideEvents(events, recorded, []);
        if (steps.unknown.length > 0 && (thorough || clock.uptimeMs() - this.askedAtMs > unknownSeconds.ask * 1000)) {
            const onPeers = await this.askPeers();
            this.askedAtMs = clock.uptimeMs();
            steps = decideEvents(await readEvents(session), recorded, onPeers);
        }
        const hopeless = steps.alter.filter((event) => (this.failures.get(versionOf(event)) ?? 0) >= mostAttempts);
        for (const event of steps.alter.filter((each) => !hopeless.includes(each))) {
            // A running scheduler would plan the event's next run from the time that alterEvent gives the session.
            await this.setScheduler(false);
            await alterEvent(session, event).catch((error: unknown) => {
                this.failures.set(versionOf(event), (this.failures.get(versionOf(event)) ?? 0) + 1);
                throw error;
            });
        }
        await writeRecorded(session, steps.record, steps.forget, recorded.length === 0);
        return [...steps.unknown, ...hopeless];
    }

    private async askPeers(): Promise<EventState[]> {
        const { cache } = this;
        const answers = cache.others.map(async (member) => {
            const address = cache.pod(member)?.status?.podIP;
            return address ? cache.peers.call({ member, address }, eventStates, undefined, 2500).catch(() => []) : [];
        });
        return (await Promise.all(answers)).flat();
    }

    private async setScheduler(on: boolean): Promise<void> {
        if (on === this.schedulerOn) return;
        await this.session.query(`SET GLOBAL event_scheduler = ${on ? "ON" : "OFF"}`);
        this.schedulerOn = on;
    }

    /** For when mysqld does not answer. It may be starting again, with its scheduler off. */
    forgetScheduler(): void {
        this.schedulerOn = undefined;
    }
}
