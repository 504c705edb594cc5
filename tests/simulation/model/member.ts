// One ordinal of the StatefulSet: its node, its volume and its pod.
import type { Kind } from "../../../agent/core/ports/kubernetes";
import type { Marker } from "../../../agent/core/record";
import { decodeMarker } from "../../../agent/core/stored-formats";
import type { Agent } from "../ports/agent";
import { Files } from "./files";
import type { Log } from "./log";
import type { Process } from "./scheduler";
import type { Template } from "./stack";
import type { Servers } from "./world";

export interface Data {
    log: Log;
    corrupt?: boolean;
    /** Whether most of etcd's file is free pages. */
    fragmented?: boolean;
    /** The space that it takes, if not the usual. */
    bytes?: number;
    /** Whether etcd has so much in use that it is defragmented by a restart. */
    large?: boolean;
}

export interface Exit {
    exitCode: number;
    message: string;
}

export interface Server {
    process: Process;
}

/** What the kubelet remembers of a container. */
export interface Container {
    starts: number;
    startedAt: number;
    lastExit?: Exit;
    /** When its back-off ends. */
    notBefore: number;
}

export interface Pod<S extends Server = Server> {
    uid: string;
    address: string;
    /** Set if its claim was deleted before it was scheduled, which it then cannot be. */
    lacksClaim?: boolean;
    /** The other pods' versions when that claim had gone. */
    otherPodsAt?: string;
    template: Template;
    /** The files that are not on the volume. */
    files: Files;
    stage: "pending" | "preparing" | "running";
    /** The init container, and after it the sidecar. */
    agent?: Agent;
    server?: S;
    containers: { server: Container };
    /** How many readiness probes have been sent since the sidecar last passed one. */
    failedProbes: number;
    /** A digest of the status that the kubelet last sent. */
    reported?: string;
    /** Set once the pod is deleted. */
    termination?: { deadline: number; preStop?: "running" | "done" };
    frozen?: boolean;
    /** A fault of the agent alone, once it is the sidecar. */
    sidecar?: "frozen" | "crashing";
    /** The pod freezes as its agent next patches an object of this kind, before the patch has left. */
    freezesAt?: Kind;
    /** Whether another member has changed this pod's labels since its server last said that it is the primary. */
    relabelled?: boolean;
}

export class Member<D extends Data = Data, S extends Server = Server> {
    volume = new Files();
    pod?: Pod<S>;
    nodeLost?: boolean;
    /** Whether its node is cut off from the API server, and from nothing else. */
    lacksApi?: boolean;
    kubeletDead?: boolean;
    diskFault?: "stalled" | "full";
    /** Members that are cut off still reach each other. Only "all" parts them from the API server and the Job. */
    cut?: "peers" | "all";
    /** When its node was first lost, or cut off from all. */
    firstLostAt?: number;
    private readonly markerFile: string;
    private decoded: { text?: string; marker?: Marker } = {};

    constructor(
        readonly name: string,
        private readonly servers: Servers,
    ) {
        this.markerFile = `${servers.volumePath}/quorate.json`;
    }

    /** The data that a server would start from. Data that has been set aside is not among it. */
    get data(): D | undefined {
        return this.volume.get(this.servers.dataFile) as D | undefined;
    }

    get marker(): Marker | undefined {
        const text = this.volume.get(this.markerFile) as string | undefined;
        if (text !== this.decoded.text) this.decoded = { text, marker: text ? decodeMarker(text) : undefined };
        return this.decoded.marker;
    }
}
