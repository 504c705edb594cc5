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
        mysql,
        "two groups, of which neither has a majority",
        [
            { do: "await-update" },
            { do: "lose-node", member: 1 },
            { do: "run", rounds: 26, salt: 321087 },
            { do: "cut-from-all", member: 0 },
            { do: "run", rounds: 20, salt: 4237 },
            { do: "up", change: "version" },
            { do: "run", rounds: 2, salt: 186493 },
            { do: "reach-peers-again" },
            { do: "up", replicas: 3 },
            { do: "run", rounds: 3, salt: 261616 },
            { do: "run", rounds: 1, salt: 715254 },
            { do: "delete-all-pods" },
            { do: "run", rounds: 1, salt: 545837 },
            { do: "up", change: "version" },
            { do: "run", rounds: 2, salt: 990132 },
            { do: "cut-from-all", member: 1 },
            { do: "run", rounds: 5, salt: 581324 },
        ],
        { replicas: 5, replaceAfterSeconds: 10 },
    );

    withstands(
        etcd,
        "a recovery that cures a member which has long been crashing",
        [
            { do: "await-update" },
            { do: "up", replicas: 3 },
            { do: "run", rounds: 3, salt: 767152 },
            { do: "run", rounds: 1, salt: 244016 },
            { do: "delete-claim", member: 0 },
        ],
        { replicas: 1, reckless: true },
    );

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

    withstands(
        etcd,
        "one missed report of a member that has long been leaving",
        [
            { do: "run", rounds: 14, salt: 331768 },
            { do: "up", replicas: 3 },
            { do: "run", rounds: 4, salt: 537159 },
            { do: "up", replicas: 3 },
            { do: "delete-all-pods" },
            { do: "run", rounds: 2, salt: 890837 },
            { do: "up", change: "template" },
            { do: "run", rounds: 5, salt: 432792 },
            { do: "up", change: "version" },
            { do: "run", rounds: 3, salt: 162498 },
            { do: "freeze", member: 2 },
            { do: "run", rounds: 3, salt: 910570 },
            { do: "up", replicas: 3 },
            { do: "run", rounds: 15, salt: 282385 },
            { do: "kill-agent", member: 2 },
            { do: "run", rounds: 1, salt: 208683 },
            { do: "delete-pod", member: 0 },
            { do: "run", rounds: 3, salt: 683502 },
        ],
        { replicas: 5 },
    );

    withstands(
        etcd,
        "a sidecar that thaws with the request of a member which has joined since",
        [
            { do: "await-update" },
            { do: "empty-volume", member: 1 },
            { do: "run", rounds: 7, salt: 886054 },
            { do: "freeze-sidecar", member: 0 },
            { do: "expect-writes" },
        ],
        { replicas: 5 },
    );

    withstands(
        mysql,
        "a member that joins as its volume is given up, and whose sidecar then stands still",
        [
            { do: "run", rounds: 20, salt: 281895 },
            { do: "run", rounds: 4, salt: 70139 },
            { do: "cut-from-all", member: 1 },
            { do: "freeze", member: 1 },
            { do: "run", rounds: 29, salt: 741429 },
            { do: "run", rounds: 2, salt: 806985 },
            { do: "reach-peers-again" },
            { do: "run", rounds: 6, salt: 160408 },
            { do: "freeze", member: 2 },
            { do: "run", rounds: 13, salt: 808900 },
        ],
        { reckless: true, replaceAfterSeconds: 10 },
    );

    withstands(
        etcd,
        "the loss of a node in the middle of a defragmentation",
        [
            { do: "run", rounds: 1, salt: 374940 },
            { do: "up", replicas: 3 },
            { do: "run", rounds: 3, salt: 617172 },
            { do: "fragment" },
            { do: "run", rounds: 10, salt: 990167 },
            { do: "cut-from-all", member: 2 },
            { do: "freeze", member: 2 },
            { do: "run", rounds: 2, salt: 191999 },
            { do: "run", rounds: 27, salt: 86118 },
        ],
        { replaceAfterSeconds: 10 },
    );
});
