// What a store holds. Its layout and manifests are a stored format, which later releases must keep reading.
import type { RestoreSpec } from "../contract/backup";
import { TerminalError } from "../core/errors";
import type { Log } from "../core/ports";
import { type Document, getRevised, UnreadableManifest } from "./manifests";
import type { StoredObject } from "./stored-object";
import type { Store } from "./store";

/** A manifest is written after the data, so a backup without one is incomplete. */
export interface Manifest extends Document {
    id: string;
    engine: string;
    /** The server's version, in full. */
    version: string;
    /** Tells this cluster from an earlier one of the same name, also one whose data was lost. */
    clusterId: string;
    history: string;
    member: string;
    startedAt: string;
    /** The backup holds nothing that was written after this. */
    finishedAt: string;
    /** MySQL's executed GTIDs. */
    position?: string;
    data: StoredObject;
    verifiedAt?: string;
    /** The damage that a verification found. Earlier releases put any failure of a verification here. */
    verificationFailure?: string;
    /** Why a verification came to no verdict. */
    notChecked?: string;
}

export interface Catalog {
    /** Complete backups, oldest first. */
    backups: Manifest[];
    /** By id, why a manifest cannot be read. Such a backup is never pruned. */
    unreadable: Map<string, string>;
    /** The ids of backups that have no manifest. */
    incomplete: string[];
}

/** What a restore chooses from. */
export interface Choice {
    /** The backups that it may use, oldest first. */
    candidates: Manifest[];
    /** All of the folder's backups. */
    backups: Manifest[];
}

export const manifestFile = "manifest.json";

/** `cluster` is a namespace and a name, with a slash between. */
export const clusterFolderOf = (cluster: string, engine: string): string => `${cluster}/${engine}/`;
export const backupFolderOf = (clusterFolder: string, id: string): string => `${clusterFolder}backups/${id}/`;

export async function readCatalog(store: Store, clusterFolder: string, log?: Log): Promise<Catalog> {
    const catalog: Catalog = { backups: [], unreadable: new Map(), incomplete: [] };
    for (const id of await store.list(`${clusterFolder}backups/`)) {
        try {
            const manifest = await getRevised<Manifest>(store, backupFolderOf(clusterFolder, id) + manifestFile);
            if (manifest && !manifest.data?.file)
                throw new UnreadableManifest(
                    `${backupFolderOf(clusterFolder, id) + manifestFile} in ${store.name} is damaged.`,
                );
            if (manifest) catalog.backups.push({ ...manifest, id });
            else catalog.incomplete.push(id);
        } catch (error) {
            if (!(error instanceof UnreadableManifest)) throw error;
            log?.(error.message);
            catalog.unreadable.set(id, error.message);
        }
    }
    return catalog;
}

/** Every cluster with a folder for that engine, as namespace and name. */
export async function clustersIn(store: Store, engine: string): Promise<string[]> {
    const clusters: string[] = [];
    for (const namespace of await store.list("")) {
        for (const name of await store.list(`${namespace}/`)) {
            if ((await store.list(`${namespace}/${name}/`)).includes(engine)) clusters.push(`${namespace}/${name}`);
        }
    }
    return clusters;
}

/** A bare name means the restoring cluster's own namespace, or else the only one that has such a cluster. */
export async function locate(
    store: Store,
    engine: string,
    { cluster }: RestoreSpec,
    namespace: string,
): Promise<string> {
    const nearest = cluster.includes("/") ? cluster : `${namespace}/${cluster}`;
    if ((await store.list(`${clusterFolderOf(nearest, engine)}backups/`)).length > 0) return nearest;
    const all = await clustersIn(store, engine);
    const [only, ...others] = all.filter((candidate) => candidate.endsWith(`/${cluster}`));
    if (only && others.length === 0) return only;
    const advice = all.length > 0 ? `Use one of: ${all.join(", ")}.` : "Check the store and its prefix.";
    const flaw = only ? "several such clusters" : `no ${engine} backups of it`;
    throw new TerminalError(`restore.cluster is "${cluster}", but ${store.name} holds ${flaw}. ${advice}`);
}

/** A cluster may follow another of its name. If two clusters' backups alternate, both are running. */
function refuseShared(backups: Manifest[]): void {
    const latest = backups.at(-1)?.clusterId;
    const since = backups.slice(backups.findIndex(({ clusterId }) => clusterId === latest));
    if (since.every(({ clusterId }) => clusterId === latest)) return;
    const newest = new Map(since.map((backup) => [backup.clusterId, `${backup.id} (from ${backup.member})`]));
    throw new TerminalError(
        `restore.backup is "latest", but several clusters of that name write to this store. Set it to one of: ${[...newest.values()].join(", ")}.`,
    );
}

/** The backups that a restore may use, oldest first: the one asked for, or all that are not known to be bad. */
export function candidatesFor(
    asked: string | undefined,
    { backups, unreadable }: Omit<Catalog, "incomplete">,
): Manifest[] {
    const candidates = backups.filter(({ id, verificationFailure }) => (asked ? id === asked : !verificationFailure));
    // Passing over the latest backup in silence would restore older data than the user expects.
    const [, flaw] = [...unreadable].find(([id]) => (asked ? id === asked : id > (candidates.at(-1)?.id ?? ""))) ?? [];
    const ids = backups.slice(-20).map(({ id }) => id);
    const advice =
        ids.length > 0 ? `Set restore.backup to one of: ${ids.join(", ")}.` : "The cluster has no complete backup.";
    if (flaw) throw new TerminalError(`${flaw} ${advice}`);
    if (candidates.length === 0 && !asked && backups.length > 0)
        throw new TerminalError(`restore.backup is "latest", but every backup failed its verification. ${advice}`);
    if (candidates.length === 0)
        throw new TerminalError(`restore.backup is "${asked ?? "latest"}", but there is no such backup. ${advice}`);
    refuseShared(candidates);
    return candidates;
}

export function describeBackups(backups: Manifest[]): string[] {
    return backups.map(({ id, version, data, verifiedAt, verificationFailure, notChecked }) => {
        const marks = [
            (data.encryption ?? data.age) && "encrypted",
            verifiedAt && "verified",
            verificationFailure && "FAILED VERIFICATION",
            notChecked && "could not be checked",
        ];
        return [id, version, `${(data.bytes / 1e6).toFixed(1)} MB`, ...marks.filter(Boolean)].join("  ");
    });
}
