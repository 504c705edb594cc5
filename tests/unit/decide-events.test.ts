import assert from "node:assert/strict";
import { decideEvents } from "../../agent/engines/mysql/decide-events";
import type { StoredEvent } from "../../agent/engines/mysql/event-dictionary";

const named = { schemaName: "shop", name: "purge" };
const state = (enabled: boolean, altered = 100) => ({ ...named, altered, enabled });
const stored = (status: StoredEvent["status"], settled = 1) =>
    ({ ...named, status, settled, altered: 100 }) as StoredEvent;
const replicated = stored("REPLICA_SIDE_DISABLED");
const steps = (some: object) => ({ alter: [], record: [], forget: [], unknown: [], ...some });

describe("the primary's events", () => {
    it("are recorded as the user left them, once no change can have the same time", () => {
        assert.deepEqual(decideEvents([stored("ENABLED", 0)], [], []), steps({}));
        assert.deepEqual(decideEvents([stored("ENABLED")], [state(false, 50)], []), steps({ record: [state(true)] }));
        assert.deepEqual(decideEvents([stored("ENABLED")], [state(true)], []), steps({}));
    });

    it("get their recorded status on a new primary", () => {
        assert.deepEqual(decideEvents([replicated], [state(true)], []), steps({ alter: [stored("ENABLED")] }));
        assert.deepEqual(decideEvents([replicated], [state(false)], []), steps({ alter: [stored("DISABLED")] }));
    });

    it("stay off when they were altered after the record, until a peer knows of that change", () => {
        const earlier = [state(true, 99)];
        assert.deepEqual(decideEvents([replicated], earlier, earlier), steps({ unknown: [replicated] }));
        assert.deepEqual(
            decideEvents([replicated], earlier, [state(true)]),
            steps({ alter: [stored("ENABLED")], record: [state(true)] }),
        );
    });

    it("do not run again on a former primary after their last run on another", () => {
        assert.deepEqual(decideEvents([stored("DISABLED")], [state(true)], []), steps({ record: [state(false)] }));
        assert.deepEqual(decideEvents([stored("ENABLED")], [state(false)], []), steps({ alter: [stored("DISABLED")] }));
    });

    it("are forgotten when they are dropped", () => {
        assert.deepEqual(decideEvents([], [state(true)], []), steps({ forget: [state(true)] }));
    });
});
