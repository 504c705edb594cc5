// A backup pod that is never created cannot report its own failure, so the leader's sidecar looks for one.
import type { Event } from "kubernetes-types/core/v1";
import type { ClusterSpec } from "../../contract/spec";
import type { BackupStatus } from "../../contract/status";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Supervisor } from "../../core/engine";
import { latestOf, refusalIn, timeOf } from "../../core/kubernetes/refusals";
import { type KubernetesApi, tolerating } from "../../core/ports/kubernetes";
import { repeat } from "../../core/timing";

const intervalMs = 30_000;
/** Once `backup` is removed, members may no longer list Events. */
const forbiddenIntervalMs = 600_000;

export interface Refusal {
    /** The CronJob or Deployment. */
    workload: string;
    /** The object that Kubernetes reported it on, as in "job/db-backup-29000000". */
    object: string;
    reason: string;
}

/** By kind: what follows a CronJob's or Deployment's name in the names of its objects. */
const suffixes: Record<string, RegExp> = {
    CronJob: /^$/,
    Job: /^-\d+$/,
    ReplicaSet: /^-[a-z0-9]+$/,
    Pod: /^-\d+-?[a-z0-9]{5}$/,
};

const lacksDisk = ({ message = "" }: Event): boolean => message.includes("ephemeral-storage");

function belongsTo({ involvedObject: { kind = "", name = "" } }: Event, workload: string): boolean {
    return name.startsWith(workload) && suffixes[kind]?.test(name.slice(workload.length)) === true;
}

/** The refusals since each workload last did its work, unless Kubernetes has gone on with the object since. */
export async function findRefusals(api: KubernetesApi, status: BackupStatus): Promise<Refusal[]> {
    // FailedBinding is that of the scratch volume's claim.
    const reasons = ["FailedCreate", "FailedBinding", "FailedScheduling"];
    const lists = await Promise.all(reasons.map((reason) => api.list("events", `reason=${reason}`)));
    // A pod that lacks CPU or memory may soon get a node from an autoscaler, whose nodes all have the same disk.
    const warnings = lists.flat().filter((event) => event.reason !== "FailedScheduling" || lacksDisk(event));
    const refusalOf = async (workload = "", succeededAt = ""): Promise<Refusal[]> => {
        const last = latestOf(warnings.filter((event) => workload && belongsTo(event, workload)));
        if (!last || timeOf(last) <= Date.parse(succeededAt)) return [];
        const { kind = "", name, uid } = last.involvedObject;
        const progress = await api.list("events", `involvedObject.uid=${uid},type=Normal`);
        if (latestOf([last, ...progress]) !== last) return [];
        const fix = lacksDisk(last) ? " Set backup.scratchClassName, for a volume in place of the node's disk." : "";
        return [{ workload, object: `${kind.toLowerCase()}/${name}`, reason: refusalIn(last).slice(0, 500) + fix }];
    };
    return [
        ...(await refusalOf(status.backupCronJob, status.lastBackup)),
        ...(await refusalOf(status.logShipper, status.logsThrough)),
    ];
}

export async function watchesBackups(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): Promise<boolean> {
    // A spread cluster's leader may be in another Kubernetes cluster.
    return Boolean(cache.backupStatus.backupCronJob && (cache.spec.spread ?? (await supervisor.status()).leader));
}

/** Records an Event for each new refusal. Returns a function that gives the present ones. */
export function watchRefusedBackups(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): () => Refusal[] {
    const { context } = cache;
    let refusals: Refusal[] = [];
    repeat(context, "look for refused backup pods", async () => {
        const status = cache.backupStatus;
        const onDuty = await watchesBackups(cache, supervisor);
        const found = onDuty ? await tolerating([403], findRefusals(context.api, status)) : [];
        // The first reason is kept, since a quota's figures change, and an alert whose labels change never fires.
        refusals = (found ?? []).map((refusal) => {
            const { workload, object, reason } = refusal;
            const known = refusals.find((earlier) => earlier.object === object);
            const event = workload === status.logShipper ? "ShippingFailed" : "BackupFailed";
            if (!known) void context.recordEvent(event, `Kubernetes refuses what ${object} needs to run: ${reason}`);
            return known ?? refusal;
        });
        return found ? intervalMs : forbiddenIntervalMs;
    });
    return () => refusals;
}
