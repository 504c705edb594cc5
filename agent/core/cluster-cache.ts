import type { Pod } from "kubernetes-types/core/v1";
import { join } from "node:path";
import { annotations } from "../contract/metadata";
import { stateName } from "../contract/names";
import { paths } from "../contract/paths";
import type { ClusterSpec } from "../contract/spec";
import type { BackupStatus } from "../contract/status";
import { DiskProbe } from "./disk-probe";
import { messageOf } from "./errors";
import { writeHosts } from "./hosts";
import { isTerminating, revisionOf } from "./kubernetes/pods";
import { ObjectWatch } from "./kubernetes/watch";
import { Peers } from "./peers";
import { type PodContext, specOf } from "./pod-context";
import { type Disk, readJson } from "./ports/disk";
import { type ClusterRecord, hasGivenUp, type Membership } from "./record";
import { recordOf } from "./record-store";
import type { MemberStatus, Report } from "./report";
import { decodeRecord } from "./stored-formats";
import type { Volume } from "./volume";

/** The name is released: it is where a released init container leaves the spec. */
const startingSpecFile = join(paths.run, "description.json");

/** The init container leaves the spec behind, so that the sidecar can start while the API server is away. */
export function saveStartingSpec(disk: Disk, spec: ClusterSpec): void {
    disk.replace(startingSpecFile, JSON.stringify(spec));
}

/** What a sidecar knows of its cluster. It is kept current by watches, and stays usable without the API server. */
export class ClusterCache<S extends ClusterSpec> {
    readonly peers: Peers;
    readonly volumeId: string;
    readonly diskProbe: DiskProbe;
    /** The spec from which the server's configuration was written. */
    readonly startedWith: S;
    spec: S;
    record: ClusterRecord;
    private readonly statefulSet: ObjectWatch<"statefulsets">;
    private readonly state: ObjectWatch<"configmaps">;
    private readonly pods = new Map<string, ObjectWatch<"pods">>();
    private readonly listeners: (() => void)[] = [];

    constructor(
        readonly context: PodContext,
        readonly volume: Volume,
    ) {
        const startedWith = readJson<S>(context.disk, startingSpecFile);
        if (!startedWith) throw new Error("the init container left no spec");
        this.spec = this.startedWith = startedWith;
        const marker = volume.marker();
        if (!marker?.record) throw new Error("the volume has lost the agent's marker");
        this.peers = new Peers(context.network);
        this.volumeId = marker.volume;
        this.diskProbe = new DiskProbe(context, volume);
        this.diskProbe.start();
        this.record = marker.record;
        this.statefulSet = new ObjectWatch(context, "statefulsets", context.cluster, () => this.update());
        this.state = new ObjectWatch(context, "configmaps", stateName(context.cluster), () => this.update());
        this.watchPods();
    }

    get self(): string {
        return this.context.pod;
    }

    /** The other members in the cluster record. */
    get others(): string[] {
        return Object.keys(this.record.memberships).filter((member) => member !== this.self);
    }

    /** This pod's membership, unless it has been removed or has passed to another volume. */
    get membership(): Membership | undefined {
        const membership = this.record.memberships[this.self];
        return membership?.volume === this.volumeId ? membership : undefined;
    }

    /** Whether the record has this member, but no longer with this pod's volume. */
    get replaced(): boolean {
        return hasGivenUp(this.record, this.self, this.volumeId);
    }

    /** Whether changes to the record are arriving from the API server. */
    get live(): boolean {
        return this.state.live;
    }

    /** Whether `spec` has come from the StatefulSet, and is no leftover from the pod's start. */
    get synced(): boolean {
        return this.statefulSet.value !== undefined;
    }

    /** Whether the state ConfigMap lacks the record, or has an older one than this member. */
    get recordIsBehind(): boolean {
        const stored = recordOf(this.state.value);
        return (
            this.state.value !== undefined &&
            (!stored || (stored.id === this.record.id && stored.serial < this.record.serial))
        );
    }

    get backupStatus(): BackupStatus {
        return this.state.value?.data ?? {};
    }

    get beingDestroyed(): boolean {
        const { live, value } = this.statefulSet;
        return live && (!value || value.metadata?.deletionTimestamp !== undefined);
    }

    get terminating(): boolean {
        return isTerminating(this.pod(this.self));
    }

    get clusterUid(): string | undefined {
        return this.statefulSet.value?.metadata?.uid;
    }

    /** The revision that new pods get. */
    get podRevision(): string | undefined {
        return this.statefulSet.value?.status?.updateRevision;
    }

    pod(member: string): Pod | undefined {
        return this.pods.get(member)?.value;
    }

    /** The members' pods that exist, by name. */
    get memberPods(): Map<string, Pod> {
        return new Map(
            [this.self, ...this.others].flatMap((member): [string, Pod][] => {
                const pod = this.pod(member);
                return pod ? [[member, pod]] : [];
            }),
        );
    }

    /** `listener` is called after each change that a watch brings. */
    onChange(listener: () => void): void {
        this.listeners.push(listener);
    }

    /** The reports of those members that answer. A member that has been replaced gets none, and so joins nobody. */
    async reports<C extends MemberStatus>(members = this.others): Promise<Report<C>[]> {
        const answers = members.map((member) => this.peers.report<C>(member, this.pod(member)?.status?.podIP));
        const reports = (await Promise.all(answers)).filter((report) => report !== undefined);
        // The API server refuses a deleted pod's token, so a pod whose node returns may learn of this in no other way.
        for (const known of reports.flatMap(({ record }) => (record ? decodeRecord(record) : []))) {
            const isNewer = known.id === this.record.id && known.serial > this.record.serial;
            if (!isNewer || !hasGivenUp(known, this.self, this.volumeId)) continue;
            if (!this.replaced) this.context.log("its peers report that it has been replaced, so it stays out");
            this.record = known;
        }
        return this.replaced ? [] : reports;
    }

    /** Serving members that could become the leader, those that need no restart first. */
    async successors(): Promise<string[]> {
        return (await this.successorReports()).map(({ member }) => member);
    }

    async successorReports<C extends MemberStatus>(members = this.others): Promise<Report<C>[]> {
        const updated = this.podRevision;
        const rank = ({ member, restartFor }: Report): number =>
            Number(restartFor !== undefined || revisionOf(this.pod(member)) !== updated);
        return (await this.reports<C>(members))
            .filter(({ member, serving }) => serving && !isTerminating(this.pod(member)))
            .toSorted((a, b) => rank(a) - rank(b));
    }

    /** Deletes this pod, so that the init container of its replacement decides afresh. */
    async restartPod(why: string, gracePeriodSeconds = 15): Promise<void> {
        if (this.terminating) return;
        await this.context.recordEvent("Restarting", `${this.self} restarts, because ${why}.`, "Warning");
        // The grace period is short, since a server that hangs would use all of the usual one.
        await this.context.api.delete("pods", this.self, this.context.podUid, gracePeriodSeconds);
    }

    private watchPods(): void {
        for (const member of [this.self, ...this.others]) {
            if (!this.pods.has(member))
                this.pods.set(member, new ObjectWatch(this.context, "pods", member, () => this.update()));
        }
    }

    private update(): void {
        try {
            const statefulSet = this.statefulSet.value;
            if (statefulSet?.metadata?.annotations?.[annotations.spec]) this.spec = specOf(statefulSet);
            const stored = recordOf(this.state.value);
            if (stored?.id === this.record.id && stored.serial > this.record.serial) this.record = stored;
            this.watchPods();
            for (const listener of this.listeners) listener();
            // Until a pod's watch has connected, /etc/hosts keeps the addresses that the init container listed.
            if (![...this.pods.values()].some(({ value }) => value)) return;
            const known = [...this.pods].flatMap(([member, { live, value }]): [string, string][] =>
                live && value?.status?.podIP ? [[member, value.status.podIP]] : [],
            );
            writeHosts(this.context, this.spec, new Map(known));
        } catch (error) {
            this.context.log(`cannot apply a change from the API server: ${messageOf(error)}`);
        }
    }
}
