import type { ReplicationRecord } from "./replication";
import type { TakeOverRecord } from "./take-over";

/** The part of the cluster record that the components' guards read. The record is the state ConfigMap's key `record`. */
export interface AppliedRecord {
    /** The minor version that all members have served with. */
    version?: string;
    /** The size that every volume had when an update last succeeded. */
    storage?: { size: string; bytes: number };
    /** Set for good in a cluster that has had `replicateFrom`. */
    replication?: ReplicationRecord;
    /** Set for good in a cluster that began with `takeOver`. */
    takeOver?: TakeOverRecord;
    /** When an update began to stop the members for `hibernate`. It is cleared before any starts again. */
    hibernatingSince?: string;
}
