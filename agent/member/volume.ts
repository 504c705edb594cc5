import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { ClusterRecord } from "../cluster/record";
import { readJson, replaceFile, syncDirectory } from "../files";

/** The agent's own file on a volume. Later releases must keep reading it. */
export interface Marker {
    format: 1;
    member: string;
    /** Names this generation of the member's data, and changes whenever that data is gone. */
    volume: string;
    /** Set once the server has run on the data, after which missing data is lost data. */
    started?: boolean;
    /** Why the sidecar wants the data set aside at the next start. */
    condemned?: string;
    /** The `restoreKey` of the whole data that waits in `incoming`. */
    delivered?: string;
    record?: ClusterRecord;
}

const markerFile = "quorate.json";
/** What file systems and storage servers put on a volume that nobody has used. */
const furniture = ["lost+found", ".snapshot", ".snapshots", ".zfs", `${markerFile}.new`];

export class Volume {
    /** A subdirectory, since servers refuse to initialise beside `lost+found`. */
    readonly data: string;
    /** Restored data, until the cluster is founded on it. */
    readonly incoming: string;

    private lastMarker: Marker | undefined;

    constructor(readonly root: string) {
        this.data = join(root, "data");
        this.incoming = join(root, "incoming");
    }

    marker(): Marker | undefined {
        const marker = readJson<Marker>(join(this.root, markerFile));
        this.lastMarker = marker ?? this.lastMarker;
        return marker;
    }

    /** Files that are there although Quorate has never used the volume. */
    foreignFiles(): string[] {
        return this.marker() ? [] : readdirSync(this.root).filter((name) => !furniture.includes(name));
    }

    /** Also puts back a marker that has been deleted since it was last read. */
    update(change: Partial<Marker>): void {
        replaceFile(join(this.root, markerFile), JSON.stringify({ ...(this.marker() ?? this.lastMarker), ...change }));
    }

    /** Makes the delivered data the member's own. Safe to repeat. Returns false if there is none. */
    adoptIncoming(): boolean {
        if (existsSync(this.incoming)) renameSync(this.incoming, this.data);
        if (!existsSync(this.data)) return false;
        this.update({ started: true, delivered: undefined });
        return true;
    }

    /** Starts a new generation. Any data is moved aside, never deleted, and its new place is returned. */
    renew(member: string): string | undefined {
        let place: string | undefined;
        if (existsSync(this.data)) {
            const shelf = join(this.root, "set-aside");
            mkdirSync(shelf, { recursive: true });
            place = join(shelf, new Date().toISOString().replaceAll(":", "-"));
            renameSync(this.data, place);
            syncDirectory(shelf);
        }
        this.update({ format: 1, member, volume: randomUUID(), started: undefined, condemned: undefined });
        return place;
    }
}
