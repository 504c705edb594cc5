// Kubernetes' objects. Each version of an object is immutable, so that all readers can share it.
import { ApiError, type Kind, type Kinds } from "../../../agent/core/ports/kubernetes";

type Watcher = (object: any) => void;

const isObject = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);

/** RFC 7386. The result is `target` itself if the patch changes nothing. */
function merge(target: any, patch: any): any {
    if (!isObject(patch)) return patch;
    let merged = isObject(target) ? target : {};
    for (const key in patch) {
        if (patch[key] === undefined) continue;
        const value = patch[key] === null ? undefined : merge(merged[key], patch[key]);
        if (value === merged[key]) continue;
        if (merged === target) merged = { ...target };
        if (value === undefined) delete merged[key];
        else merged[key] = value;
    }
    return merged;
}

interface Entry {
    object?: any;
    watchers: Set<Watcher>;
}

export class ApiServer {
    private readonly entries: Partial<Record<Kind, Map<string, Entry>>> = {};
    private version = 0;

    find<K extends Kind>(kind: K, name: string): Kinds[K] | undefined {
        return this.entry(kind, name).object;
    }

    get<K extends Kind>(kind: K, name: string): Kinds[K] {
        const object = this.find(kind, name);
        if (!object) throw new ApiError(404, `${kind} "${name}" not found`);
        return object;
    }

    /** Takes the place of any object of that name. */
    create(kind: Kind, name: string, body: any = {}): string {
        const uid = `uid-${this.version + 1}`;
        this.store(kind, name, { ...body, metadata: { ...body.metadata, name, uid } });
        return uid;
    }

    patch<K extends Kind>(kind: K, name: string, body: any): Kinds[K] {
        const present: any = this.get(kind, name);
        const { resourceVersion, uid } = body.metadata ?? {};
        if (resourceVersion && resourceVersion !== present.metadata.resourceVersion)
            throw new ApiError(409, `${kind} "${name}": the object has been modified`);
        if (uid && uid !== present.metadata.uid) throw new ApiError(422, "metadata.uid: field is immutable");
        const merged = merge(present, body);
        if (merged === present) return present;
        const generation = (present.metadata.generation ?? 0) + Number(merged.spec !== present.spec);
        return this.store(kind, name, { ...merged, metadata: { ...merged.metadata, generation } });
    }

    remove(kind: Kind, name: string): void {
        if (this.find(kind, name)) this.store(kind, name, undefined);
    }

    /** Returns a function that ends the watch. */
    watch(kind: Kind, name: string, watcher: Watcher): () => void {
        const { object, watchers } = this.entry(kind, name);
        if (object) watcher(object);
        watchers.add(watcher);
        return () => watchers.delete(watcher);
    }

    private store(kind: Kind, name: string, object: any): any {
        const entry = this.entry(kind, name);
        if (object) object.metadata.resourceVersion = String(++this.version);
        entry.object = object;
        for (const watcher of entry.watchers) watcher(object);
        return object;
    }

    private entry(kind: Kind, name: string): Entry {
        const entries = (this.entries[kind] ??= new Map());
        if (!entries.has(name)) entries.set(name, { watchers: new Set() });
        return entries.get(name)!;
    }
}
