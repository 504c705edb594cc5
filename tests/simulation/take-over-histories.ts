// Histories of a cluster that takes over a running etcd.
import { Random } from "../support/random";
import { aRun, type Event, type History, type OldCluster } from "./history";

const anOldCluster = (random: Random): OldCluster => ({ size: random.pick([1, 3, 3, 3]), peerTls: random.oneIn(2) });

const ownFaults = [
    "kill-server",
    "kill-agent",
    "delete-pod",
    "lose-node",
    "cut-from-peers",
    "freeze",
    "delete-claim",
    "corrupt-data",
    "remove-by-hook",
] as const;
const clusterFaults = ["kill-job", "kill-job", "stop-api", "delete-all-pods", "heal", "heal", "heal"] as const;

function anEvent(random: Random): Event {
    const [roll, member] = [random.below(20), random.below(3)];
    if (roll < 6) return { do: random.pick(ownFaults), member };
    if (roll < 8) return { do: random.pick(["stop-old", "cut-old"] as const), member };
    if (roll < 13) return { do: random.pick(clusterFaults) };
    if (roll < 14) return { do: "destroy" };
    if (roll < 15) return { do: "up", replicas: random.pick([1, 3, 5]) };
    if (roll < 16) return { do: "up", change: "template" };
    return { do: "up", takeOver: random.pick(["join", "abandon", "remove", "remove", "drop"] as const) };
}

/** Faults, destroys and changes of mind, at any point of the two steps. */
export function takeOverAmongFaults(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = random.oneIn(8) ? [{ do: "block-old-dials" }] : [];
    events.push(random.oneIn(3) ? { do: "await-update" } : aRun(random, 60));
    for (let left = 2 + random.below(7); left > 0; left--)
        events.push(anEvent(random), aRun(random, random.pick([4, 12, 40])));
    return { replicas: random.pick([1, 3, 3, 3]), reckless: false, old: anOldCluster(random), events };
}

/** The second step, with a fault in its midst. */
export function faultInSecondStep(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        { do: "up", takeOver: "remove" },
        aRun(random, random.pick([3, 80])),
        { do: random.pick(ownFaults), member: random.below(3) },
        aRun(random, 20),
        { do: "kill-job" },
    ];
    return { replicas: 3, reckless: false, old: anOldCluster(random), events };
}

/** Every pod restarts at once while the peers move to the cluster's own TLS. */
export function allRestartInSecondStep(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        { do: "up", takeOver: "remove" },
        { do: "await-time", seconds: 4 + random.below(20) },
        { do: "delete-all-pods" },
    ];
    return { replicas: 3, reckless: false, old: anOldCluster(random), events };
}

/** A destroy while the members join or after they have, perhaps with one of them down, and then the same program again. */
export function destroyBesideOld(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        random.oneIn(2) ? { do: "await-update" } : aRun(random, 50, 10),
        { do: "destroy", lost: random.oneIn(2) ? random.below(3) : undefined },
    ];
    return { replicas: 3, reckless: false, old: anOldCluster(random), events };
}

/** An update must restart the members while old ones are down. */
export function restartWithOldDown(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        ...[0, 1].map((member): Event => ({ do: "stop-old", member })),
        { do: "up", change: "template" },
        aRun(random, 20, 10),
    ];
    return { replicas: 3, reckless: false, old: { ...anOldCluster(random), size: 3 }, events };
}

/** The old cluster is deleted too early, which takes the quorum away unless it had one member. */
export function uninstallBeforeSecondStep(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        { do: "uninstall-old" },
        aRun(random, 20),
        { do: "up", takeOver: "remove" },
    ];
    return { replicas: 3, reckless: true, old: anOldCluster(random), events };
}

export const takeOverSituations = {
    "the old members are deleted before the second step": uninstallBeforeSecondStep,
    "a fault meets the removal of the old members": faultInSecondStep,
    "every pod restarts while the peers move to TLS": allRestartInSecondStep,
    "it is destroyed beside the old members": destroyBesideOld,
    "its members must restart while old ones are down": restartWithOldDown,
};
