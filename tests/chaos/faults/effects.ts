// Ways to see from outside that a fault has had its effect.
import { existsSync } from "node:fs";
import { ports, probePaths } from "../../../agent/contract/ports";
import { containerPids, type Pod } from "../../../sandbox/faults";
import { API_PORT, hostAndPort } from "../../../sandbox/node/addresses";
import { controlPlaneAddress, inNodeNetwork } from "../../../sandbox/node/network";
import { run } from "../../../sandbox/support/run";
import { waitFor } from "../../../sandbox/support/wait";

/** An HTTP server in the sandbox, as seen from the control plane or from the network of the process `beside`. */
export interface Endpoint {
    name: string;
    address: string;
    port: number;
    beside?: number;
}

export const sidecarOf = ({ name, addresses }: Pod): Endpoint => ({
    name: `the sidecar of ${name}`,
    address: addresses[0],
    port: ports.probes,
});

export const apiServer = (): Endpoint => ({ name: "the API server", address: controlPlaneAddress(), port: API_PORT });

export const seenFrom = (pod: Pod, container: string, endpoint: Endpoint): Endpoint => ({
    ...endpoint,
    name: `${endpoint.name}, asked by ${pod.name},`,
    beside: containerPids(pod, container)[0],
});

/** Any status counts, so this also works on Go's TLS servers, which answer plain HTTP with 400. */
export async function answers({ address, port, beside }: Endpoint) {
    const script = `fetch(process.argv[1], { signal: AbortSignal.timeout(1500) })
        .then(() => "yes", () => "no")
        .then((answer) => process.stdout.write(answer, () => process.exit(0)))`;
    const url = `http://${hostAndPort(address, port)}${probePaths.alive}`;
    return (await run(inNodeNetwork([process.execPath, "-e", script, url], beside))) === "yes";
}

/** Fails unless the endpoint answers before `inject`, and not after it. */
export async function silences(endpoint: Endpoint, inject: () => unknown) {
    await waitFor(`${endpoint.name} to answer before the fault`, 5, () => answers(endpoint));
    await inject();
    if (await answers(endpoint)) throw new Error(`${endpoint.name} still answers`);
}

/** Fails unless there are such processes, and `inject` ends them all. */
export async function ends(pids: number[], inject: () => unknown) {
    if (pids.length === 0) throw new Error("no process is running");
    await inject();
    await waitFor(`the processes ${pids} to end`, 10, () => !pids.some((pid) => existsSync(`/proc/${pid}`)));
}

export const kill = (pids: number[]) => ends(pids, () => pids.forEach((pid) => process.kill(pid, "SIGKILL")));
