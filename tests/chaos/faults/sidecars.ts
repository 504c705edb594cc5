// Faults that leave a server running without its agent.
import { keepKilling, suspendContainer } from "../../../sandbox/faults";
import { waitFor } from "../../../sandbox/support/wait";
import { sidecarOf, silences } from "./effects";
import { type Fault, holdSeconds, podOf } from "./fault";

export const sidecarFaults: Fault[] = [
    {
        name: "freeze-sidecar",
        weight: 3,
        harms: "victim",
        holdSeconds,
        async land(strike) {
            const pod = await podOf(strike);
            await silences(sidecarOf(pod), () => strike.onLift(suspendContainer(pod, "agent")));
        },
    },
    {
        name: "crash-loop-sidecar",
        weight: 2,
        harms: "victim",
        holdSeconds,
        async land(strike) {
            const pod = await podOf(strike);
            await silences(sidecarOf(pod), () => strike.onLift(keepKilling(pod, "agent")));
            await waitFor(`the sidecar of ${pod.name} to crash again`, 30, async () => {
                const { metadata, status } = await strike.subject.scenario.kubectl.pod(pod.name);
                const { state } = status.containerStatuses.find(({ name }) => name === "agent");
                // The other members may have had the pod replaced by now.
                return state.waiting?.reason === "CrashLoopBackOff" || metadata.uid !== pod.uid;
            });
        },
    },
];
