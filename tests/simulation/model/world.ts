// All that exists in a simulation: Kubernetes' objects, the members' volumes and pods, and the faults in force.
import type { ClusterSpec } from "../../../agent/contract/spec";
import type { Engine } from "../../../agent/core/engine";
import type { Credentials } from "../../../agent/core/ports/network";
import type { ClusterRecord } from "../../../agent/core/record";
import type { Random } from "../../support/random";
import type { Entry } from "../etcd/raft";
import type { OldCluster } from "../history";
import { Disruptions } from "../invariants/disruptions";
import { checkDisks } from "../invariants/data";
import { Replacements } from "../invariants/lost-members";
import type { Agent } from "../ports/agent";
import { ApiServer } from "./api-server";
import { writeSometimes } from "./client";
import type { Job } from "./job";
import { emptyLog, type Log } from "./log";
import { type Exit, Member } from "./member";
import { Scheduler } from "./scheduler";
import { cluster, firstSpec, type Template } from "./stack";

/** A server's true status, whatever its sidecar makes of it. */
export interface Status {
    serving: boolean;
    leader: boolean;
    /** The length of the server's own member list. */
    listed: number;
    defragmenting?: boolean;
}

/** The model of an engine's servers. */
export interface Servers {
    name: "etcd" | "mysql";
    versions: [older: string, newer: string];
    /** The engine's own part of the spec. */
    spec: object;
    volumePath: string;
    /** The file on a volume that stands for all of the server's data. */
    dataFile: string;
    gracePeriodSeconds: number;
    /** The real engine, with fake ports to the server of the agent's pod. */
    engineFor(agent: Agent): Engine<any>;
    holdsData(member: Member): boolean;
    status(member: Member): Status;
    /** Runs the init container that comes after the sidecar. Returns how it failed, if it did. */
    /** Starts the server from the pod's files. Returns how it failed, if it did. */
    start(member: Member): Exit | undefined;
    /** Lets the other servers know, as far as they would, that this one is about to stop. */
    stopping?(member: Member, cleanly: boolean): void;
    /** The server's own readiness probe. */
    isReady?(member: Member): boolean;
    httpGet?(member: Member, url: string): string;
    /** Starts the members of `world.old`. */
    startOldCluster?(): void;
    /** Whether a member's agent gets an answer from that peer URL of an old member. */
    reachesOldPeer?(member: Member, url: string, credentials?: Credentials): boolean;
    /** As of the last commit. */
    memberList?(): Entry[];
    /** Does what the old chart's hook does to a member that it does not expect. */
    removeByHook?(member: Member): void;
    /** What the servers do among themselves. */
    replicate(random: Random): void;
    /** Returns the new data if the member acknowledges a write. */
    write(member: Member, random: Random): Log | undefined;
    /** Whether the write Service selects the member's pod, if it is ready. */
    isSelected?(member: Member): boolean;
    /** Whether the servers are down and may, by design, wait for one of these members. */
    mayWaitFor?(unsound: Member[]): boolean;
    /** Whether the servers have yet to notice a fault, so that their reports cannot be trusted. */
    isUnaware(): boolean;
    /** Whether the servers' own membership could still form a majority from the disks, leaving one member's out. */
    keepsMajority(without?: Member): boolean;
}

export class World {
    readonly scheduler = new Scheduler(() => this.afterTask());
    readonly api = new ApiServer();
    readonly disruptions = new Disruptions(this);
    readonly replacements = new Replacements(this);
    readonly servers: Servers;
    readonly members: Member[];
    /** The old selves of members whose pods were deleted by force. */
    readonly orphans: Member[] = [];
    /** The cluster that is taken over, its members, and the Secret with a certificate for its peers. */
    old: OldCluster | undefined;
    readonly oldMembers: Member[] = [];
    oldPeerSecret: Record<string, string> | undefined;
    oldCannotDial = false;
    /** Whether the old members could dial the new ones at any time so far. */
    oldCouldDial = false;
    secondStepBegan = false;
    /** Whether the StatefulSet is being deleted. */
    destroying = false;
    apiUp = true;
    spec: ClusterSpec;
    template: Template;
    /** The record in the state ConfigMap. */
    record: ClusterRecord | undefined;
    /** The last record, which tells who the members are even after a destroy has deleted it. */
    lastRecord: ClusterRecord | undefined;
    job: Job | undefined;
    /** How the last update ended. */
    verdict: "succeeded" | "failed" | undefined;
    /** The last line of the Job's log, but for the renewals of certificates. */
    progress = "";

    /** The data that clients have been promised. */
    acknowledged = emptyLog;
    countsUnfenced?: true;
    majorityWasLost = false;
    /** Volumes that an explicit recovery gave up. */
    readonly abandoned = new Set<string | undefined>();

    /** Whether anything that the invariants look at has changed since they were last checked. */
    changed = false;
    readonly trace: { ms: number; line: string }[] = [];
    private lastId = 0;

    constructor(servers: (world: World) => Servers, replicas: number) {
        this.servers = servers(this);
        this.members = [0, 1, 2, 3, 4].map((ordinal) => new Member(`${cluster}-${ordinal}`, this.servers));
        this.spec = firstSpec(this.servers, replicas);
        this.template = { revision: "first", version: this.spec.version, broken: false };
    }

    get seconds(): number {
        return this.scheduler.nowMs / 1000;
    }

    /** Wherever a server may run. */
    get nodes(): Member[] {
        return this.orphans.length > 0 || this.old
            ? [...this.members, ...this.orphans, ...this.oldMembers]
            : this.members;
    }

    /** The StatefulSet's `replicas`. */
    get scale(): number {
        return this.api.find("statefulsets", cluster)!.spec!.replicas!;
    }

    log(line: string): void {
        this.trace.push({ ms: this.scheduler.nowMs, line });
    }

    /** Logs a change. */
    tell(line: string): void {
        this.changed = true;
        this.log(line);
    }

    /** How many lines of the trace hold that text. */
    timesTold(text: string): number {
        return this.trace.filter(({ line }) => line.includes(text)).length;
    }

    newId(): number {
        return ++this.lastId;
    }

    member(name: string): Member {
        return (name.startsWith("old-") ? this.oldMembers : this.members).find((member) => member.name === name)!;
    }

    /** With no member, as the Job asks. */
    reachesApi(member: Member | undefined): boolean {
        return this.apiUp && member?.cut !== "all" && !member?.lacksApi;
    }

    /** With no `from`, as the Job asks. */
    reaches(from: Member | undefined, to: Member): boolean {
        return from ? !from.cut === !to.cut : to.cut !== "all";
    }

    /** Whether two servers hear each other. A frozen one does not even hear itself. */
    inTouch(one: Member, other: Member): boolean {
        return this.reaches(one, other) && !one.pod?.frozen && !other.pod?.frozen;
    }

    private afterTask(): void {
        if (!this.changed) return;
        checkDisks(this);
        this.job?.look.add();
        this.disruptions.forgetEnded();
        writeSometimes(this);
        this.changed = false;
    }
}
