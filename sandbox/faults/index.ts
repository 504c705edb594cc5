// Ways for tests to break things, from outside the pods and without their help. A fault stays until it is lifted.
import { thawAll } from "../node/cgroups";
import { orderSandbox } from "../node/control";
import { resumeAllDisks } from "../node/disks";
import { restoreAllNetworks } from "./network";

export { cutFromApiServer, cutFromWorkers, cutNetwork, restoreNetwork, restoreWorkerNetwork } from "./network";
export {
    freezeNode,
    powerOff,
    powerOn,
    startApiServer,
    startKubelet,
    stopApiServer,
    stopKubelet,
    thawNode,
} from "./nodes";
export { findPod, type Pod } from "./objects";
export { keepKilling, suspendContainer } from "./containers";
export { containerPids, freezePod, killContainer, thawPod } from "./pods";
export { claimDirectory, emptyVolume, fillVolume, hangWrites, resumeWrites } from "./volumes";

/** Lifts every fault in the sandbox, whoever set it, and returns once every worker is ready. */
export async function liftAllFaults(): Promise<void> {
    await resumeAllDisks();
    thawAll();
    await restoreAllNetworks();
    await orderSandbox("become-ready");
}
