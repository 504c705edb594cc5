import { setTimeout as sleep } from "node:timers/promises";
import { cutNetwork, type Pod, restoreNetwork, startApiServer, stopApiServer } from "../../../sandbox/faults";
import type { CutOptions } from "../../../sandbox/faults/network";
import { apiServer, seenFrom, sidecarOf, silences } from "./effects";
import { briefly, type Fault, holdSeconds, podOf } from "./fault";

/** By uid. A second cut of a pod would replace the first, and be lifted with it. */
const cutPods = new Set<string>();

const cut = (name: string, weight: number, optionsFor: (peer: Pod) => CutOptions): Fault => ({
    name,
    weight,
    harms: "victim",
    holdSeconds,
    async land(strike) {
        const others = strike.members.filter((member) => member !== strike.victim);
        const [pod, peer] = await Promise.all([podOf(strike), podOf(strike, others.at(strike.variant ? 0 : -1))]);
        if (cutPods.has(pod.uid)) throw new Error(`${pod.name} is cut off already`);
        await silences(seenFrom(pod, strike.subject.engine, sidecarOf(peer)), () => {
            cutPods.add(pod.uid);
            strike.onLift(() => restoreNetwork(pod).then(() => cutPods.delete(pod.uid)));
            return cutNetwork(pod, optionsFor(peer));
        });
    },
});

const cutFromAll = cut("cut-pod", 2, () => ({}));

export const networkFaults: Fault[] = [
    cutFromAll,
    briefly(cutFromAll, 2),
    cut("cut-pod-from-peers", 2, () => ({ keepControlPlane: true })),
    cut("cut-pod-from-one-peer", 2, (peer) => ({ from: [peer] })),
    {
        name: "stop-api-server",
        weight: 2,
        // Without it, no pod starts and no Service follows a failover.
        harms: "margin",
        holdSeconds,
        land: ({ onLift }) =>
            silences(apiServer(), () => {
                onLift(startApiServer);
                // The fault lasts until Kubernetes's own controllers have reconnected, and they back off for up to 60 s.
                onLift(() => sleep(60_000));
                return stopApiServer();
            }),
    },
];
