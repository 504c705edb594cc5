// What etcd and MySQL each supply to backups and restores.
import type { Readable } from "node:stream";
import type { Destination } from "../cluster/peers";
import type { Site } from "../cluster/site";
import type { Description } from "../description";
import type { Manifest } from "./catalog";
import type { Bytes, Store } from "./store";
import type { Shelf } from "./sealing";

export interface Workshop<D extends Description> {
    site: Site;
    description: D;
    shelf: Shelf;
    /** The folder of the cluster whose backups are meant. */
    home: string;
    /** An empty directory, with room for the data. */
    scratch: string;
}

/** Each method that returns a directory has left a server's data there, ready to be the first member's. */
export interface Archiver<D extends Description> {
    /** A consistent copy of a member's data. */
    capture(work: Workshop<D>, source: Destination): Promise<{ name: string; content: Bytes; position?: string }>;
    restore(
        work: Workshop<D>,
        candidates: Manifest[],
        until?: string,
    ): Promise<{ directory: string; backup: Manifest }>;
    /** From a file that the engine's own tools wrote. */
    importFile(work: Workshop<D>, content: Readable): Promise<string>;
    /** Starts a server on restored data and reads all of it. Returns what it found. */
    inspect(work: Workshop<D>, directory: string): Promise<string>;
    /** Drops the logs that no remaining backup needs. */
    pruneLogs?(store: Store, home: string, kept: Manifest[], pruned: Manifest[]): Promise<void>;
}
