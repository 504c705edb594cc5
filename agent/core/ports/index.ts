import type { Clock } from "./clock";
import type { Disk } from "./disk";
import type { KubernetesApi } from "./kubernetes";
import type { Network } from "./network";
import type { Pki } from "./pki";

export type Log = (message: string) => void;

/** All of the agent's I/O, except to the database server, which each engine reaches through a port of its own. */
export interface Ports {
    api: KubernetesApi;
    clock: Clock;
    disk: Disk;
    network: Network;
    pki: Pki;
    log: Log;
    randomUuid: () => string;
    /** Lets `work` finish if SIGTERM comes meanwhile, for `limitMs` at most, which is a second by default. */
    uninterrupted: <T>(work: Promise<T>, limitMs?: number) => Promise<T>;
    /** Whether SIGTERM has come, after which no step may begin. */
    stopping: () => boolean;
}
