// All of these exist only inside the sandbox's network namespaces. Never dial one from the host's.
import { isIPv6 } from "node:net";

export const CONTROL_PLANE = "control-plane";
export const API_PORT = 6443;
export const KUBELET_PORT = 10250;
export const CLUSTER_DOMAIN = "cluster.local";

/** DNS answers for this too, with no cache. */
export const OTHER_DOMAIN = "other.test";

/** The workers pull images of this host from the control plane's address, where a test may run a registry. */
export const MIRROR = { host: "mirror.test", port: 5000 };

/** Each worker, and its zone. */
export const ZONES: Readonly<Record<string, string>> = {
    "worker-1": "zone-a",
    "worker-2": "zone-b",
    "worker-3": "zone-c",
};
export const WORKERS = Object.keys(ZONES);

const numberOf = (worker: string): number => WORKERS.indexOf(worker) + 1;

/** The addresses of one IP version. */
export interface Network {
    readonly version: 4 | 6;
    /** The length of the prefix that all nodes share. */
    readonly prefixLength: number;
    readonly controlPlane: string;
    readonly pods: string;
    readonly services: string;
    addressOf(worker: string): string;
    podsOf(worker: string): string;
}

const IPV4: Network = {
    version: 4,
    prefixLength: 24,
    controlPlane: "10.250.0.2",
    pods: "10.244.0.0/16",
    services: "10.96.0.0/16",
    addressOf: (worker) => `10.250.0.1${numberOf(worker)}`,
    podsOf: (worker) => `10.244.${numberOf(worker)}.0/24`,
};

const IPV6: Network = {
    version: 6,
    prefixLength: 64,
    controlPlane: "fd00:250::2",
    pods: "fd00:244::/32",
    services: "fd00:96::/112",
    addressOf: (worker) => `fd00:250::1${numberOf(worker)}`,
    podsOf: (worker) => `fd00:244:${numberOf(worker)}::/64`,
};

/** The networks of each value of `--ip-family`. The first is the primary one. */
export const NETWORKS = { ipv4: [IPV4], ipv6: [IPV6], dual: [IPV4, IPV6] } as const;

export type IpFamily = keyof typeof NETWORKS;

export const hostAndPort = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;
