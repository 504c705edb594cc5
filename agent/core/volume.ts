import { join } from "node:path";
import { dataFolder } from "../contract/paths";
import type { Ports } from "./ports";
import type { Disk } from "./ports/disk";
import { historyOf, type Marker } from "./record";
import { decodeMarker, encodeMarker } from "./stored-formats";

const markerFile = "quorate.json";
const probeFile = "quorate.probe";
/** What file systems and storage servers put on a volume that nobody has used. */
const systemEntries = ["lost+found", ".snapshot", ".snapshots", ".zfs", `${markerFile}.new`, probeFile];

function historyIn({ record, member, volume, history }: Marker): string | undefined {
    return record && record.memberships[member]?.volume === volume ? historyOf(record) : history;
}

/** A member's mounted volume. */
export class Volume {
    /** The server's data directory. It is a subdirectory, since servers refuse to initialise beside `lost+found`. */
    readonly data: string;
    /** Restored data, until the cluster is bootstrapped from it. */
    readonly incoming: string;
    readonly setAside: string;
    readonly snapshots: string;
    /** What `DiskProbe` writes. */
    readonly probeFile: string;
    readonly disk: Disk;

    private lastMarker: Marker | undefined;

    constructor(
        private readonly ports: Pick<Ports, "disk" | "clock" | "randomUuid">,
        readonly root: string,
    ) {
        this.disk = ports.disk;
        this.data = join(root, dataFolder);
        this.incoming = join(root, "incoming");
        this.setAside = join(root, "set-aside");
        this.snapshots = join(root, "snapshots");
        this.probeFile = join(root, probeFile);
    }

    marker(): Marker | undefined {
        const text = this.disk.read(join(this.root, markerFile));
        return text === undefined ? undefined : (this.lastMarker = decodeMarker(text));
    }

    /** Files that are there although Quorate has never used the volume. */
    foreignFiles(): string[] {
        return this.marker() ? [] : this.disk.list(this.root).filter((name) => !systemEntries.includes(name));
    }

    /** Changes the marker. It also puts back a marker that has been deleted since it was last read. */
    update(change: Partial<Marker>): void {
        const earlier = this.marker() ?? this.lastMarker;
        const marker = { ...earlier, history: earlier && historyIn(earlier), ...change } as Marker;
        this.disk.replace(join(this.root, markerFile), encodeMarker({ ...marker, history: historyIn(marker) }));
    }

    /** Makes the restored data the member's own. Safe to repeat. Returns false if there is none. */
    adoptIncoming(): boolean {
        if (this.disk.exists(this.incoming)) this.disk.rename(this.incoming, this.data);
        if (!this.disk.exists(this.data)) return false;
        this.update({ started: true, delivered: undefined });
        return true;
    }

    /** Gives the volume a new id and no data. Any data is moved aside, and its new path is returned. */
    renew(member: string): string | undefined {
        const { disk, clock, randomUuid } = this.ports;
        let movedTo: string | undefined;
        if (disk.exists(this.data)) {
            const { setAside } = this;
            const marker = this.marker();
            disk.makeDirectory(setAside);
            // The history is part of the name, so that the one rename which sets the data aside also stores it.
            const name = [clock.now().toISOString().replaceAll(":", "-"), marker && historyIn(marker)];
            movedTo = join(setAside, name.filter(Boolean).join("-"));
            disk.rename(this.data, movedTo);
            disk.syncDirectory(setAside);
        }
        this.update({
            format: 1,
            member,
            volume: randomUuid(),
            started: undefined,
            setAsideReason: undefined,
            history: undefined,
        });
        return movedTo;
    }
}
