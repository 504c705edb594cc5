// What etcd and MySQL each supply to the parts of the agent that they share.
import type { Archiver } from "../archive/archiver";
import type { Description } from "../description";
import type { Neighbourhood } from "../member/neighbourhood";
import type { Volume } from "../member/volume";
import type { Sample } from "../metrics/exposition";
import type { LogListing, LogStretch } from "../mysql/archive/binlog-source";
import type { Peers } from "./peers";
import type { ClusterRecord } from "./record";
import type { Site } from "./site";

/** A server's condition, as its sidecar finds it. */
export interface Condition {
    /** In the cluster, in touch with a majority, and caught up. */
    serving: boolean;
    /** The etcd leader, or the MySQL primary once it takes writes. */
    leader: boolean;
    /** Whether it has fallen further behind than clients may see. */
    lagging?: boolean;
    /** In full, as in "3.7.5". */
    version?: string;
    /** The members that the server itself counts. */
    roster?: string[];
    /** How far its data reaches, in the engine's own terms. */
    position?: string;
    /** Why it must restart in order to be as described. */
    restartFor?: string;
    /** Whether its settings differ from those described, in a way that may need no restart. */
    unconfigured?: boolean;
    /** Whether it can reach every member that runs in another Kubernetes cluster. */
    remotePeersUp?: boolean;
}

export type Report<C extends Condition = Condition> = C & {
    member: string;
    volume: string;
    /** The revision of the description that the report was made against. */
    revision: string;
    /** A fingerprint of the authorities that the member has been given. */
    trust: string;
};

/** What one agent can ask of another member's sidecar. */
export interface Actions {
    handOver(request: { to?: string }): Promise<void>;
    /** Takes a member that has lost its seat out of the server's own list. */
    expel(request: { member: string }): Promise<void>;
    /** Checks that the cluster can move to that minor version, and saves what a way back would need. */
    prepareUpgrade(request: { to: string }): Promise<void>;
    /** Brings accounts and rights in line with the description. */
    provision(): Promise<void>;
    reconfigure?(): Promise<void>;
    /** Makes room for an empty member, and returns the list that it must start with. */
    admit?(request: { member: string }): Promise<string>;
    listLogs?(request: { archived?: string }): Promise<LogListing>;
}

/** Requests that carry data of any size, in or out. */
export interface Streams {
    deliver(request: { restore: string }, content: AsyncIterable<Buffer>): Promise<Buffer[]>;
    readLog(request: LogStretch): AsyncIterable<Buffer>;
}

/** What a member is doing, and when to look at it again. */
export interface Outcome {
    state: string;
    role: string;
    serving: boolean;
    pauseMs: number;
}

export interface Supervisor {
    condition(): Promise<Condition>;
    /** Observes, decides and acts once. */
    step(): Promise<Outcome>;
    /** Whether clients may be sent here, as far as the server's own probes do not tell. */
    ready(): boolean;
    /** Whether the running server could work with certificates that lead to these authorities. */
    accepts(authorities: string): boolean;
    /** For a server that has no metrics of its own. */
    metrics?(): Promise<Sample[]>;
    actions: Actions;
    streams?: Partial<Streams>;
}

/** How a member comes to have its data. */
export type Start = "found" | "resume" | "join" | "recover";

export interface Preparation<D extends Description> {
    site: Site;
    description: D;
    record: ClusterRecord;
    volume: Volume;
    peers: Peers;
    /** A member that leads the cluster, if one answers. */
    leader?: { member: string; address: string };
    start: Start;
}

export interface Engine<D extends Description> {
    name: D["engine"];
    /** Whether the volume holds data to resume from. */
    holdsData(volume: Volume): boolean;
    /** Writes what the server needs in order to start. It throws while it has to wait. */
    prepare(preparation: Preparation<D>): Promise<void>;
    supervise(neighbourhood: Neighbourhood<D>): Supervisor;
    recovery: Recovery;
    /** Loaded when needed, so that a sidecar does not carry it in memory. */
    archiver(): Promise<Archiver<D>>;
}

export interface Recovery {
    /** Whether these survivors, of that many voters, will start serving without anyone's word. */
    comesBackAlone(survivors: Report[], voters: number, lost: number): boolean;
    /** The survivors whose data is kept, the most advanced first. */
    keep(survivors: Report[]): string[];
}
