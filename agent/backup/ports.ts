// What a Job can do beyond the ports that every pod has. A member's bundle carries none of it.
import type { Writable } from "node:stream";
import type { StoreSpec } from "../contract/backup";
import type { PodContext } from "../core/pod-context";
import type { RetryPolicy, SecretReader, Store } from "./store";

/** A running program of the server's image. */
export interface Program {
    /** Resolves with the end of the program's output, or rejects with the lines that say why it failed. */
    readonly ended: Promise<string>;
    readonly running: boolean;
    readonly input: Writable;
    /** Sends SIGTERM, and returns `ended`. */
    stop(): Promise<string>;
    /** Sends SIGKILL, and resolves once the program is gone. */
    kill(): Promise<void>;
}

export interface JobPorts {
    openStore: (spec: StoreSpec, readSecret: SecretReader, retries: RetryPolicy) => Promise<Store>;
    startProgram: (name: string, args: string[]) => Program;
    /** While `use` runs, a port on 127.0.0.1 leads to that host's port. */
    throughLoopback: <T>(host: string, port: number, use: (localPort: number) => Promise<T>) => Promise<T>;
    /** A directory as a tar stream. */
    packFolder: (directory: string) => AsyncIterable<Buffer>;
    /** Unpacks a tar stream into the directory. */
    folderSink: (directory: string) => Writable;
    fileSink: (path: string) => Writable;
    /** Set where the scratch space is on the node's disk: the size at which the kubelet evicts the pod. */
    scratchLimitBytes?: number;
    truncate: (path: string, bytes: number) => void;
}

export type JobContext = PodContext & JobPorts;
