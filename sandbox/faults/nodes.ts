import { WORKERS } from "../node/addresses";
import { freeze, freezerOf, thawAll } from "../node/cgroups";
import { orderSandbox } from "../node/control";

/** Ends every process of a worker at once. Its peers get no word of it, and its disks keep what was written. */
export const powerOff = (worker: string): Promise<void> => orderSandbox("power-off", worker);

/** Returns before its kubelet is ready. */
export const powerOn = (worker: string): Promise<void> => orderSandbox("power-on", worker);

/** Stops a worker's pods and daemons, like a hung machine whose kernel still acknowledges packets. */
export async function freezeNode(worker: string): Promise<void> {
    if (!WORKERS.includes(worker))
        throw new Error(`There is no worker "${worker}". Use one of: ${WORKERS.join(", ")}.`);
    await freeze(freezerOf(worker), worker);
}

/** Also thaws each pod on it that was frozen by itself. */
export const thawNode = (worker: string): void => thawAll(worker);

/** Kills a worker's kubelet and keeps it down. Its pods and its kube-proxy carry on. */
export const stopKubelet = (worker: string): Promise<void> => orderSandbox("stop-kubelet", worker);

export const startKubelet = (worker: string): Promise<void> => orderSandbox("start-kubelet", worker);

/** Kills the API server and keeps it down. Pods, Services and DNS carry on with what they know. */
export const stopApiServer = (): Promise<void> => orderSandbox("stop-api-server");

/** Returns once the API server is ready. */
export const startApiServer = (): Promise<void> => orderSandbox("start-api-server");
