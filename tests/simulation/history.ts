// What happens to a cluster from outside. No event depends on the cluster's state, so any can be left out of a history.
import { Random } from "../support/random";

const memberFaults = [
    "kill-server",
    "kill-agent",
    "delete-pod",
    "lose-node",
    "cut-from-peers",
    "cut-from-all",
    "delete-claim",
    "empty-volume",
    "corrupt-data",
] as const;
const clusterFaults = [
    "kill-job",
    "stop-api",
    "kill-all-servers",
    "delete-all-pods",
    "destroy-and-up",
    "heal",
    "heal",
    "heal",
] as const;
const changes = ["template", "template", "broken-template", "version", "retry"] as const;

export type Event =
    /** The salt decides who acts in which order, and who is held up. */
    | { do: "run"; rounds: number; salt: number }
    | { do: (typeof memberFaults)[number]; member: number }
    | { do: (typeof clusterFaults)[number] }
    | { do: "up"; replicas?: number; change?: (typeof changes)[number] | "recover" };

export interface History {
    replicas: number;
    /** Whether faults may take the data of a majority. Otherwise one that would is left out. */
    reckless: boolean;
    events: Event[];
}

const sizes = [1, 3, 3, 3, 5];

function anEvent(random: Random, reckless: boolean): Event {
    const roll = random.below(20);
    if (roll < 10) return { do: random.pick(memberFaults), member: random.below(random.pick([3, 3, 5])) };
    if (roll < 15) return { do: random.pick(clusterFaults) };
    if (roll < 18) return { do: "up", replicas: random.pick(sizes) };
    return { do: "up", change: reckless && random.oneIn(2) ? "recover" : random.pick(changes) };
}

export function historyOf(seed: number): History {
    const random = new Random(seed);
    const reckless = random.oneIn(4);
    const run = (most: number): Event => ({ do: "run", rounds: 1 + random.below(most), salt: random.below(1e6) });
    const events = [run(40)];
    for (let left = 2 + random.below(9); left > 0; left--) {
        events.push(anEvent(random, reckless));
        if (!random.oneIn(4)) events.push(run(random.pick([4, 12, 30])));
    }
    return { replicas: random.pick(sizes), reckless, events };
}
