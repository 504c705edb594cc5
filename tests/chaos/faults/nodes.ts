import {
    cutFromApiServer,
    cutFromWorkers,
    freezeNode,
    type Pod,
    powerOff,
    powerOn,
    restoreWorkerNetwork,
    startKubelet,
    stopKubelet,
    thawNode,
} from "../../../sandbox/faults";
import { KUBELET_PORT, WORKERS } from "../../../sandbox/node/addresses";
import { sandboxNetworks } from "../../../sandbox/node/network";
import { apiServer, type Endpoint, seenFrom, sidecarOf, silences } from "./effects";
import { type Fault, podOf } from "./fault";

const kubeletOf = (worker: string): Endpoint => ({
    name: `the kubelet of ${worker}`,
    address: sandboxNetworks()[0].addressOf(worker),
    port: KUBELET_PORT,
});

const onNode = (
    name: string,
    [inject, remedy]: ((worker: string) => unknown)[],
    silenced: (pod: Pod, server: string) => Endpoint,
): Fault => ({
    name,
    weight: 2,
    harms: "node",
    // Kubernetes takes a silent node's pods out of their Services after 50 to 55 s.
    holdSeconds: 65,
    opensRound: true,
    async land(strike) {
        const pod = await podOf(strike);
        await silences(silenced(pod, strike.subject.engine), () => {
            strike.onLift(() => remedy(pod.node));
            return inject(pod.node);
        });
    },
});

export const nodeFaults: Fault[] = [
    onNode("power-off-node", [powerOff, powerOn], sidecarOf),
    onNode("freeze-node", [freezeNode, thawNode], sidecarOf),
    {
        ...onNode("cut-node-from-workers", [cutFromWorkers, restoreWorkerNetwork], (pod, server) =>
            seenFrom(pod, server, kubeletOf(WORKERS.find((worker) => worker !== pod.node))),
        ),
        // Its kubelet still reports, so there is nothing of Kubernetes to wait for.
        holdSeconds: 30,
    },
    onNode("stop-kubelet", [stopKubelet, startKubelet], ({ node }) => kubeletOf(node)),
    onNode("cut-node-from-api-server", [cutFromApiServer, restoreWorkerNetwork], (pod, server) =>
        seenFrom(pod, server, apiServer()),
    ),
];
