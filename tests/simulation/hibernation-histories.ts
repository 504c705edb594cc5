// Histories in which the cluster is put to sleep and woken again.
import { Random } from "../support/random";
import { aRun, type Event, type History } from "./history";

const [sleep, wake] = [true, false].map((hibernate): Event => ({ do: "up", hibernate }));

/** The client writes to the last moment, and one volume does not last the night. */
export function volumeLostAsleep(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        sleep,
        aRun(random, 30),
        { do: "await-update" },
        { do: "await-time", seconds: 500 },
        { do: "delete-claim", member: random.oneIn(2) ? 0 : random.below(3) },
        wake,
        { do: "await-update" },
    ];
    return { replicas: random.pick([3, 3, 5]), reckless: false, countsUnfenced: true, events };
}

const faults = ["kill-server", "kill-agent", "delete-pod", "lose-node", "freeze-sidecar", "cut-from-peers"] as const;

/** Faults and other updates strike before and in hibernation, which may be called off at any point. */
export function hibernationAmongFaults(seed: number): History {
    const random = new Random(seed);
    const disturbance = (): Event =>
        random.pick<Event>([
            { do: random.pick(faults), member: random.below(3) },
            { do: "kill-job" },
            { do: "destroy-and-up" },
            { do: "up", change: "template" },
            { do: "up", replicas: random.pick([1, 3, 5]) },
        ]);
    const steps: Event[] = [disturbance(), sleep, disturbance(), { do: "await-update" }, wake, disturbance()];
    const events = steps
        .filter((step) => step === sleep || step === wake || !random.oneIn(3))
        .flatMap((step) => [step, aRun(random, 14)]);
    return { replicas: random.pick([1, 3, 3, 5]), reckless: false, events: [{ do: "await-update" }, ...events] };
}

export const hibernationSituations = {
    "a volume is lost in hibernation": volumeLostAsleep,
    "hibernation meets faults": hibernationAmongFaults,
};
