import assert from "node:assert/strict";
import { ScheduledEvents } from "../../agent/engines/mysql/scheduled-events";

/** A new primary with two events that are recorded as enabled. mysqld rejects a change to `broken`. */
function newPrimary(settings: Record<string, string> = {}) {
    const events = ["broken", "sound"].map((name) => ({
        schemaName: "shop",
        name,
        altered: 1,
        settled: 1,
        definer: "app@%",
        status: "REPLICA_SIDE_DISABLED",
    }));
    const server = { scheduler: "OFF", events };
    const query = async (sql: string): Promise<any[]> => {
        if (sql.includes("FROM information_schema.EVENTS")) return structuredClone(events);
        if (sql.includes("FROM mysql.quorate_events")) return events.map((event) => ({ ...event, enabled: 1 }));
        server.scheduler = /event_scheduler = (\w+)/.exec(sql)?.[1] ?? server.scheduler;
        if (sql.includes("`broken`")) throw new Error("rejected");
        if (sql.includes("`sound` ENABLE")) events[1].status = "ENABLED";
        return [];
    };
    const cache: any = { spec: { settings }, others: [], context: { clock: { uptimeMs: () => 0 } } };
    return { server, agent: new ScheduledEvents(cache, { query, close() {} }) };
}

describe("the event scheduler", () => {
    async function settled({ agent }: ReturnType<typeof newPrimary>) {
        for (let pass = 0; pass < 3; pass++) await assert.rejects(agent.reconcile(true), /rejected/);
        return agent.reconcile(true);
    }

    it("starts on the primary in spite of an event that cannot be altered, and stops with the role", async () => {
        const primary = newPrimary();
        const { server, agent } = primary;
        assert.match(await settled(primary), /stay off.*: shop\.broken\./);
        assert.deepEqual([server.scheduler, server.events[1].status], ["ON", "ENABLED"]);
        await agent.reconcile(false);
        assert.equal(server.scheduler, "OFF");
    });

    it("stays off where settings say so", async () => {
        const primary = newPrimary({ event_scheduler: "OFF" });
        await settled(primary);
        assert.equal(primary.server.scheduler, "OFF");
    });
});
