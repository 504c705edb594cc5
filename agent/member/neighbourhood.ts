import type { Pod } from "kubernetes-types/core/v1";
import { join } from "node:path";
import type { Condition, Report } from "../cluster/engine";
import { Peers } from "../cluster/peers";
import type { ClusterRecord, Seat } from "../cluster/record";
import { recordOf } from "../cluster/record-store";
import { descriptionOf, type Site } from "../cluster/site";
import { annotations, type BackupStatus, type Description, paths, stateName } from "../description";
import { readJson, replaceFile } from "../files";
import { isTerminating } from "../kubernetes/pods";
import { Watched } from "../kubernetes/watch";
import { log, messageOf } from "../log";
import { writeHosts } from "./hosts";
import { Volume } from "./volume";

const startFile = join(paths.run, "description.json");

export function rememberStart(description: Description): void {
    replaceFile(startFile, JSON.stringify(description));
}

/** What a sidecar knows of its cluster. It is kept current by watches, and stays usable without the API server. */
export class Neighbourhood<D extends Description> {
    readonly peers = new Peers();
    readonly volume: Volume;
    readonly volumeId: string;
    /** The description from which the server's configuration was written. */
    readonly startedWith: D;
    description: D;
    record: ClusterRecord;
    private readonly statefulSet: Watched<"statefulsets">;
    private readonly state: Watched<"configmaps">;
    private readonly pods = new Map<string, Watched<"pods">>();

    constructor(readonly site: Site) {
        const startedWith = readJson<D>(startFile);
        if (!startedWith) throw new Error("the init container left no description");
        this.description = this.startedWith = startedWith;
        this.volume = new Volume(paths.volume[startedWith.engine]);
        const marker = this.volume.marker();
        if (!marker?.record) throw new Error("the volume has lost the agent's marker");
        this.volumeId = marker.volume;
        this.record = marker.record;
        this.statefulSet = new Watched(site.api, "statefulsets", site.cluster, () => this.absorb());
        this.state = new Watched(site.api, "configmaps", stateName(site.cluster), () => this.absorb());
        this.watchPods();
    }

    get self(): string {
        return this.site.pod;
    }

    /** The other members that have a seat. */
    get others(): string[] {
        return Object.keys(this.record.seats).filter((member) => member !== this.self);
    }

    /** This member's seat, unless it has none or the seat has passed to another volume. */
    get seat(): Seat | undefined {
        const seat = this.record.seats[this.self];
        return seat?.volume === this.volumeId ? seat : undefined;
    }

    /** Whether `description` is the StatefulSet's own, and no leftover from the pod's start. */
    get informed(): boolean {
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

    pod(member: string): Pod | undefined {
        return this.pods.get(member)?.value;
    }

    async reports<C extends Condition>(members = this.others): Promise<Report<C>[]> {
        const reports = members.map((member) => this.peers.report<C>(member, this.pod(member)?.status?.podIP));
        return (await Promise.all(reports)).filter((report) => report !== undefined);
    }

    /** Serving members that could take the lead, those that need no restart first. */
    async successors(): Promise<string[]> {
        const updated = this.statefulSet.value?.status?.updateRevision;
        const rank = ({ member, restartFor }: Report): number =>
            Number(
                restartFor !== undefined ||
                    this.pod(member)?.metadata?.labels?.["controller-revision-hash"] !== updated,
            );
        return (await this.reports())
            .filter(({ member, serving }) => serving && !isTerminating(this.pod(member)))
            .toSorted((a, b) => rank(a) - rank(b))
            .map(({ member }) => member);
    }

    /** Has the pod made anew, so that the init container decides afresh. */
    async restartPod(why: string): Promise<void> {
        if (this.terminating) return;
        await this.site.announce("Restarting", `${this.self} restarts, because ${why}.`, "Warning");
        // A short grace, since a server that hangs would use all of the usual one.
        await this.site.api.delete("pods", this.self, this.site.podUid, 15);
    }

    private watchPods(): void {
        for (const member of [this.self, ...this.others]) {
            if (!this.pods.has(member))
                this.pods.set(member, new Watched(this.site.api, "pods", member, () => this.absorb()));
        }
    }

    private absorb(): void {
        try {
            const statefulSet = this.statefulSet.value;
            if (statefulSet?.metadata?.annotations?.[annotations.description])
                this.description = descriptionOf(statefulSet);
            const stored = recordOf(this.state.value);
            if (stored?.id === this.record.id && stored.serial > this.record.serial) this.record = stored;
            this.watchPods();
            // A watch that has yet to connect must not take away what the init container listed.
            if (![...this.pods.values()].some(({ value }) => value)) return;
            const known = [...this.pods].flatMap(([member, { live, value }]): [string, string][] =>
                live && value?.status?.podIP ? [[member, value.status.podIP]] : [],
            );
            writeHosts(this.site, this.description, new Map(known));
        } catch (error) {
            log(`cannot take in a change: ${messageOf(error)}`);
        }
    }
}
