// All that exists in a simulation: Kubernetes' objects, the members' disks and pods, and the faults in force.
import type { ClusterSpec } from "../../../agent/contract/spec";
import { decideRollout } from "../../../agent/core/decide/rollout";
import type { RolloutPolicy } from "../../../agent/core/decide/rollout-steps";
import { decideStart, type Start } from "../../../agent/core/decide/start";
import type { Crash, PodSummary } from "../../../agent/core/kubernetes/pods";
import type { ClusterRecord, Marker, VolumeInfo } from "../../../agent/core/record";
import type { MemberStatus, Report } from "../../../agent/core/report";
import { decideEtcd } from "../../../agent/engines/etcd/decide";
import { decideMysql } from "../../../agent/engines/mysql/decide";
import type { Random } from "../../support/random";
import { aSpec, names } from "../../unit/support/cluster";
import { emptyLog, type Log } from "./log";
import type { Pass, Process } from "./process";

export const realRules = { decideStart, decideRollout, decideEtcd, decideMysql };
export type Rules = typeof realRules;

export interface Template {
    revision: string;
    version: string;
    /** Whether the server rejects it. */
    broken: boolean;
}

/** What a sidecar last heard from the API server. */
export interface Sidecar {
    volume: string;
    record: ClusterRecord;
    spec: ClusterSpec;
    terminating: boolean;
    crash?: Crash;
    serving: boolean;
}

export interface Pod<Server = unknown> {
    template: Template;
    /** As the kubelet last told the API server. */
    facts: PodSummary;
    kubelet: Process;
    /** The init container, and after it the sidecar's loops. */
    agent: Process[];
    /** Set once the init container has finished. */
    startedWith?: ClusterSpec;
    sidecar?: Sidecar;
    server?: Server;
    /** What its sidecar last said that it does. */
    state?: string;
    crash?: Crash;
}

export interface Data {
    log: Log;
    corrupt?: boolean;
}

export interface Member<D extends Data = Data, Server = unknown> {
    name: string;
    claimed: boolean;
    volumeInfo?: VolumeInfo;
    marker?: Marker;
    data?: D;
    pod?: Pod<Server>;
    nodeLost?: boolean;
    /** Members that are cut off still reach each other. Only "all" parts them from the API server and the Job. */
    cut?: "peers" | "all";
}

export type Failure = Omit<Crash, "count">;

/** An engine's servers and its part of the agent. */
export interface Engine {
    name: "etcd" | "mysql";
    versions: [older: string, newer: string];
    recovery: RolloutPolicy;
    holdsData(member: Member): boolean;
    /** Returns whether the server can start. */
    prepare(member: Member, start: Start, record: ClusterRecord, leader?: Member): Generator<void, boolean>;
    supervise(member: Member): () => Pass;
    condition(member: Member): MemberStatus;
    handOver(from: Member, to: Member): void;
    expel(through: Member, member: Member): void;
    /** Returns how the server failed, if it did. */
    start(member: Member): Failure | undefined;
    stop(member: Member, cleanly: boolean): void;
    /** What the servers do among themselves. */
    replicate(random: Random): void;
    /** Returns the new data if the member acknowledges a write. */
    write(member: Member, random: Random): Log | undefined;
    /** Whether the servers have yet to notice a fault, so that their reports cannot be trusted. */
    isUnaware(): boolean;
    /** Whether the servers' own membership could still form a majority from the disks, leaving one member's out. */
    keepsMajority(without?: Member): boolean;
}

export class World {
    readonly members: Member[] = names(5).map((name) => ({ name, claimed: false }));
    readonly engine: Engine;
    seconds = 0;
    apiUp = true;
    spec: ClusterSpec;
    template: Template;
    scale = 1;
    record: ClusterRecord | undefined;
    /** The last record, which tells who the members are even after a destroy has deleted it. */
    lastRecord: ClusterRecord | undefined;
    job: Process | undefined;
    /** How the last update ended. */
    verdict: "succeeded" | "failed" | undefined;
    /** What the Job last said that it waits for. */
    awaited = "";

    /** The data that clients have been promised. */
    acknowledged = emptyLog;
    majorityWasLost = false;
    /** Volumes that an explicit recovery gave up. */
    readonly abandoned = new Set<string | undefined>();

    /** Rises whenever anything changes. */
    changes = 0;
    readonly trace: string[] = [];
    private lastId = 0;

    constructor(
        engine: (world: World) => Engine,
        readonly rules: Rules,
        replicas: number,
    ) {
        this.engine = engine(this);
        const [version] = this.engine.versions;
        this.spec = aSpec({ engine: this.engine.name, replicas, maxReplicas: 5, version });
        this.template = { revision: "first", version, broken: false };
    }

    tell(line: string): void {
        this.changes++;
        this.trace.push(line);
    }

    newId(kind: string): string {
        return `${kind}${++this.lastId}`;
    }

    member(name: string): Member {
        return this.members.find((member) => member.name === name)!;
    }

    reachesApi(member: Member): boolean {
        return this.apiUp && member.cut !== "all";
    }

    /** With no `from`, as the Job asks. */
    reaches(from: Member | undefined, to: Member): boolean {
        return from ? !from.cut === !to.cut : to.cut !== "all";
    }

    report<C extends MemberStatus>(from: Member | undefined, to: Member): Report<C> | undefined {
        const sidecar = to.pod?.sidecar;
        if (!sidecar || !this.reaches(from, to)) return undefined;
        const sender = { member: to.name, volume: sidecar.volume, revision: sidecar.spec.revision, trust: "" };
        return Object.assign(this.engine.condition(to) as C, sender);
    }

    /** What the other members that have a seat answer. */
    reports<C extends MemberStatus>(from: Member, record: ClusterRecord): Report<C>[] {
        const others = this.members.filter((member) => member !== from && member.name in record.memberships);
        return others.map((member) => this.report<C>(from, member)).filter((report) => report !== undefined);
    }

    swapRecord(observed: ClusterRecord | undefined, next: ClusterRecord): boolean {
        if (this.record?.id !== observed?.id || this.record?.serial !== observed?.serial) return false;
        this.lastRecord = this.record = { ...next, serial: Math.max(observed?.serial ?? 0, next.serial) + 1 };
        this.changes++;
        return true;
    }

    deletePod(member: Member, why: string): void {
        if (!member.pod || member.pod.facts.terminating) return;
        member.pod.facts = { ...member.pod.facts, terminating: true };
        this.tell(`${member.name}: its pod is deleted (${why})`);
    }
}
