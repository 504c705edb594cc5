// Histories that aim at races which random ones seldom meet. The seed decides the timing.
import { Random } from "../support/random";
import { aRun, type Event, type History } from "./history";

function afterBootstrap(replicas: number, events: Event[]): History {
    return { replicas, reckless: false, events: [{ do: "await-update" }, ...events] };
}

/** Every etcd member wants to defragment, at about the time that the Job restarts or removes one. */
export function updateWhileFragmented(seed: number): History {
    const random = new Random(seed);
    const shrinks = random.oneIn(3);
    const update: Event = shrinks ? { do: "up", replicas: 3 } : { do: "up", change: "template" };
    const events: Event[] = random.oneIn(2) ? [{ do: "fragment" }, update] : [update, { do: "fragment" }];
    return afterBootstrap(shrinks ? 5 : 3, [events[0]!, aRun(random, 6), events[1]!, aRun(random, 30, 15)]);
}

/** Every etcd member wants to restart in order to defragment, and an update may follow. */
export function largeAndFragmented(seed: number): History {
    const random = new Random(seed);
    const update: Event[] = random.oneIn(2) ? [{ do: "up", change: "template" }] : [];
    const events: Event[] = [{ do: "fragment", large: true }, aRun(random, 30), ...update, aRun(random, 40, 30)];
    return afterBootstrap(random.pick([3, 5]), events);
}

/** A new MySQL primary freezes as it is about to label the pods, and thaws once another has taken its place. */
export function frozenSuccessor(seed: number): History {
    const random = new Random(seed);
    return afterBootstrap(5, [
        aRun(random, 4, 3),
        { do: "freeze-at-patch", member: 1, of: "pods" },
        { do: "delete-pod", member: 0 },
        aRun(random, 30, 20),
    ]);
}

/** The leader's sidecar starts afresh after a member has left the record, and before it is off the member list. */
export function restartWhileShrinking(seed: number): History {
    const random = new Random(seed);
    return afterBootstrap(5, [{ do: "up", replicas: 3 }, aRun(random, 4), { do: "kill-agent", member: 0 }]);
}

/** The third member is recorded as behind, and rejoins while it cannot reach the record. */
const unnoticedReturn: Event[] = [
    { do: "cut-from-all", member: 2 },
    { do: "expect-writes" },
    { do: "expect-writes" },
    { do: "cut-from-api", member: 2 },
    { do: "expect-writes" },
];

/** A member returns without learning that it is recorded as behind, and is the last to leave the group. */
export function returnOfAbsentee(seed: number): History {
    const random = new Random(seed);
    return afterBootstrap(3, [
        ...unnoticedReturn,
        { do: "delete-pod", member: 0 },
        { do: "expect-writes" },
        { do: "kill-server", member: 1 },
        aRun(random, 9, 3),
        { do: "delete-all-pods" },
        aRun(random, 5, 2),
        { do: "lose-node", member: 2 },
        aRun(random, 30, 20),
    ]);
}

/** A member that is behind has rejoined, and with its sidecar hanging stays in the group that the others then leave. */
export function abandonedAbsentee(seed: number): History {
    const random = new Random(seed);
    return afterBootstrap(3, [
        ...unnoticedReturn,
        { do: "freeze-sidecar", member: 2 },
        { do: "delete-pod", member: 1 },
        { do: "delete-pod", member: 0 },
        aRun(random, 60, 40),
    ]);
}

/** With one member gone for good, another crashes. */
export function crashAfterLoss(seed: number): History {
    const random = new Random(seed);
    const gone = random.below(3);
    return afterBootstrap(3, [
        { do: "lose-node", member: gone },
        { do: "expect-writes" },
        { do: "expect-writes" },
        { do: "kill-server", member: (gone + 1 + random.below(2)) % 3 },
        { do: "expect-writes", strictly: true },
    ]);
}

/** Two members change the record at once, each to bind its new volume. */
export function twoLostVolumes(seed: number): History {
    const random = new Random(seed);
    const member = random.below(4);
    return afterBootstrap(5, [
        { do: "delete-claim", member },
        { do: "delete-claim", member: member + 1 },
        aRun(random, 20, 10),
    ]);
}

/** A recovery takes writes back, and the member that holds them returns, to set data aside then and once more. */
export function returnAfterRecovery(seed: number): History {
    const random = new Random(seed);
    const { events } = afterBootstrap(3, [
        { do: "cut-from-peers", member: 0 },
        aRun(random, 30, 20),
        { do: "delete-claim", member: 1 },
        { do: "lose-node", member: 2 },
        { do: "up", change: "recover" },
        aRun(random, 70, 50),
        { do: "heal" },
        { do: "up", change: "retry" },
        { do: "await-update" },
        { do: "up", replicas: 1 },
        { do: "await-update" },
        { do: "up", replicas: 3 },
    ]);
    return { replicas: 3, reckless: true, events };
}
