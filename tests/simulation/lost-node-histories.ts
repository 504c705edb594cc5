// Histories for a cluster that has `replaceLostMembersAfterSeconds`.
import { Random } from "../support/random";
import { aRun, type Event, type History, historyOf } from "./history";

const replaceAfterSeconds = 10;

function aLoss(random: Random, member: number): Event[] {
    if (random.oneIn(4)) return [{ do: "lose-node", member }];
    const cut: Event = { do: "cut-from-all", member };
    return random.oneIn(2) ? [cut] : [cut, { do: "freeze", member }];
}

/** A random history, with a node or two lost in its midst that may come back to their peers. */
export function lostNodesAmongFaults(seed: number): History {
    const random = new Random(-seed);
    const history = historyOf(seed);
    const events = [...history.events];
    for (let left = 1 + random.below(2); left > 0; left--) {
        const at = 1 + random.below(events.length);
        events.splice(at, 0, ...aLoss(random, random.below(3)), aRun(random, 40, 10));
        events.splice(at + 3 + random.below(4), 0, { do: "reach-peers-again" }, aRun(random, 20));
    }
    return { ...history, replicas: Math.max(3, history.replicas), replaceAfterSeconds, events };
}

/** A minority's nodes stay lost while sidecars crash and leaders change. They may come back, though not to Kubernetes. */
export function lostMinority(seed: number): History {
    const random = new Random(seed);
    const replicas = random.pick([3, 3, 5]);
    const lost = random.below(replicas);
    const events: Event[] = [{ do: "await-update" }, ...aLoss(random, lost)];
    // Nodes that are cut off still reach each other, so the second is lost outright.
    if (replicas === 5) events.push({ do: "lose-node", member: (lost + 1) % replicas });
    events.push(aRun(random, 30, 15));
    for (let left = random.below(6); left > 0; left--) {
        const member = (lost + 1 + random.below(replicas - 1)) % replicas;
        // Only one further member ever stops, since MySQL could not start again without the lost one.
        const stops = member === (lost + 2) % replicas && random.oneIn(2);
        events.push({ do: stops ? "delete-pod" : "kill-agent", member }, aRun(random, 8));
    }
    const back: Event = { do: "reach-peers-again" };
    if (random.oneIn(2)) events.push(back);
    events.push({ do: "await-replacement" }, back, aRun(random, 30, 20), { do: "await-replacement" });
    return { replicas, reckless: false, replaceAfterSeconds, events };
}

/** The node comes back to its peers just after its pod was deleted, before the successor has joined. */
export function oldSelfReturns(seed: number): History {
    const random = new Random(seed);
    const member = random.below(3);
    const events: Event[] = [
        { do: "await-update" },
        { do: "cut-from-all", member },
        { do: "await-orphan" },
        { do: "reach-peers-again" },
        aRun(random, 20, 10),
        { do: "await-replacement" },
    ];
    return { replicas: 3, reckless: false, replaceAfterSeconds, events };
}

/** The leader freezes as it gives a member up. When it thaws, that member is back among its peers, and serves. */
export function staleLeader(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        { do: "cut-from-all", member: 1 + random.below(4) },
        // By then MySQL's primary has recorded that the member is behind.
        { do: "await-time", seconds: 30 },
        { do: "freeze-at-patch", member: 0, of: "configmaps" },
        { do: "await-time", seconds: 40 },
        { do: "reach-peers-again" },
        aRun(random, 20, 10),
        { do: "thaw", member: 0 },
        aRun(random, 20, 10),
        { do: "await-replacement" },
    ];
    return { replicas: 5, reckless: false, replaceAfterSeconds: 40, events };
}

/** A node is lost while two other members of five are being rebuilt, so that its data is needed. */
function lossWhileRebuilding(seed: number): History {
    const random = new Random(seed);
    const events: Event[] = [
        { do: "await-update" },
        { do: "delete-claim", member: 3 },
        { do: "delete-claim", member: 4 },
        aRun(random, 10, 3),
        ...aLoss(random, random.below(3)),
        aRun(random, 40, 30),
    ];
    return { replicas: 5, reckless: false, replaceAfterSeconds, events };
}

export const lostNodeSituations = {
    "nodes are lost among other faults, and members replaced": lostNodesAmongFaults,
    "a minority's nodes stay lost": lostMinority,
    "a replaced member's old self reaches its peers": oldSelfReturns,
    "a leader thaws and gives up a member that has returned": staleLeader,
    "a node is lost while two members are rebuilt": lossWhileRebuilding,
};
