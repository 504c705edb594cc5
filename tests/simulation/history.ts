// What happens to a cluster from outside. No event depends on the cluster's state, so any can be left out of a history.
import { Random } from "../support/random";

const memberFaults = [
    "kill-server",
    "kill-agent",
    "delete-pod",
    "lose-node",
    "cut-from-peers",
    "cut-from-all",
    "freeze",
    "delete-claim",
    "empty-volume",
    "corrupt-data",
] as const;
/** With each of these the server runs on, and its peers go on hearing it. */
export const quietFaults = [
    "cut-from-api",
    "freeze-sidecar",
    "crash-sidecar",
    "stop-kubelet",
    "stall-disk",
    "fill-disk",
] as const;
const clusterFaults = [
    "fragment",
    "fragment",
    "kill-job",
    "stop-api",
    "kill-all-servers",
    "delete-all-pods",
    "destroy-and-up",
    "heal",
    "heal",
    "heal",
] as const;
const patched = ["pods", "pods", "configmaps", "leases"] as const;
const changes = ["template", "template", "broken-template", "version", "retry"] as const;

export type Event =
    /** The salt decides who acts in which order, and who is held up. */
    | { do: "run"; rounds: number; salt: number }
    /** Lets the first update end before anything else happens. */
    | { do: "await-update" }
    /** Lets time pass with the faults in place. If a majority is sound, the Service must take writes. Only `strictly` does that hold while MySQL may by design wait for a member. */
    | { do: "expect-writes"; strictly?: true }
    | { do: (typeof memberFaults | typeof quietFaults)[number]; member: number }
    /** Runs until a pod has been deleted by force, or until the cluster is whole with the faults still there. */
    | { do: "await-orphan" | "await-replacement" }
    | { do: "await-time"; seconds: number }
    /** Nodes that were cut off from all thaw, and reach their peers but not the API server. */
    | { do: "reach-peers-again" }
    | { do: "thaw"; member: number }
    /** The pod freezes between its next decision to patch such an object and the patch. */
    | { do: "freeze-at-patch"; member: number; of: (typeof patched)[number] }
    | { do: (typeof clusterFaults)[number]; large?: boolean }
    | {
          do: "up";
          replicas?: number;
          change?: (typeof changes)[number] | "recover";
          hibernate?: boolean;
          takeOver?: "join" | "abandon" | "remove" | "drop";
      }
    /** `member` is an old one for the first two. The old chart's hook takes an own member off the member list. */
    | { do: "stop-old" | "cut-old" | "remove-by-hook"; member: number }
    /** The old members can answer the new ones, and not dial them. */
    | { do: "block-old-dials" }
    /** The old members are deleted with their volumes. */
    | { do: "uninstall-old" }
    /** The faults end, but `lost` loses its node. The pods get their grace period, and the program is run again. */
    | { do: "destroy"; lost?: number };

/** A running etcd to take over. */
export interface OldCluster {
    size: number;
    peerTls: boolean;
}

export interface History {
    replicas: number;
    /** Whether faults may take the data of a majority. Otherwise one that would is left out. */
    reckless: boolean;
    /** Whether a write counts as acknowledged even if MySQL took it in the moment before its fence. */
    countsUnfenced?: true;
    replaceAfterSeconds?: number;
    old?: OldCluster;
    events: Event[];
}

const sizes = [1, 3, 3, 3, 5];

export function aRun(random: Random, mostRounds: number, leastRounds = 1): Event {
    return { do: "run", rounds: leastRounds + random.below(mostRounds - leastRounds + 1), salt: random.below(1e6) };
}

function anEvent(random: Random, reckless: boolean): Event {
    const [roll, member] = [random.below(22), random.below(random.pick([3, 3, 5]))];
    if (roll < 10) return { do: random.pick(memberFaults), member };
    if (roll < 11) return { do: "freeze-at-patch", member, of: random.pick(patched) };
    if (roll < 17) return { do: random.pick(clusterFaults) };
    if (roll < 20) return { do: "up", replicas: random.pick(sizes) };
    return { do: "up", change: reckless && random.oneIn(2) ? "recover" : random.pick(changes) };
}

/** Faults of members that nobody lifts, one after the other. */
export function lastingHistoryOf(seed: number): History {
    const random = new Random(seed);
    const replicas = random.pick([3, 3, 5]);
    const events: Event[] = [{ do: "await-update" }];
    for (let left = 1 + random.below(3); left > 0; left--) {
        // The first member is the one that leads at first.
        const member = random.oneIn(2) ? 0 : random.below(replicas);
        events.push({ do: random.oneIn(2) ? random.pick(quietFaults) : random.pick(memberFaults), member });
        events.push(random.oneIn(3) && left > 1 ? aRun(random, 30) : { do: "expect-writes" });
    }
    return { replicas, reckless: false, events };
}

export function historyOf(seed: number): History {
    const random = new Random(seed);
    const reckless = random.oneIn(4);
    const events: Event[] = [random.oneIn(2) ? { do: "await-update" } : aRun(random, 30)];
    for (let left = 2 + random.below(9); left > 0; left--) {
        events.push(anEvent(random, reckless));
        if (!random.oneIn(4)) events.push(aRun(random, random.pick([4, 12, 30])));
    }
    return { replicas: random.pick(sizes), reckless, events };
}
