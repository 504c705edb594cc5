// Histories that a run of the usual length does not reach.
import { etcd, mysql, type Simulated } from "./engines";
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

    withstands(mysql, "a join that hangs at a group which has since ended", [
        { do: "await-update" },
        { do: "delete-pod", member: 2 },
        { do: "run", rounds: 4, salt: 820790 },
        { do: "kill-server", member: 0 },
        { do: "expect-writes" },
    ]);

    withstands(
        etcd,
        "an outage of the API server that outlasts the Lease of a removal",
        [
            { do: "run", rounds: 7, salt: 505092 },
            { do: "fragment" },
            { do: "run", rounds: 1, salt: 380103 },
            { do: "up", replicas: 3 },
            { do: "run", rounds: 3, salt: 917745 },
            { do: "stop-api" },
            { do: "run", rounds: 2, salt: 226025 },
            { do: "run", rounds: 4, salt: 371750 },
        ],
        { replicas: 5 },
    );
});
