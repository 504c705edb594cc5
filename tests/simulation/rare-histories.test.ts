// Histories that a run of the usual length does not reach.
import { mysql, type Simulated } from "./engines";
import type { Event, History } from "./history";
import { simulate } from "./simulate";

function withstands({ name, engine }: Simulated, what: string, events: Event[], rest: Partial<History> = {}) {
    it(`${name} withstands ${what}`, async () => {
        const { failure } = await simulate(engine, { replicas: 3, reckless: false, ...rest, events });
        if (failure) throw failure;
    });
}

describe("in a rare history", () => {
    withstands(mysql, "a restart of the group beside a member whose volume is full", [
        { do: "fill-disk", member: 1 },
        { do: "expect-writes" },
        { do: "kill-server", member: 0 },
        { do: "expect-writes" },
    ]);

    withstands(mysql, "a primary whose sidecar restarts on a node without the API server", [
        { do: "await-update" },
        { do: "cut-from-api", member: 0 },
        { do: "kill-agent", member: 0 },
        { do: "expect-writes" },
    ]);
});
