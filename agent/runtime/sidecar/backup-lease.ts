// A backup's pod that is killed cannot tell of it, so the leader's sidecar looks for the Lease that it leaves behind.
import { silentEnd } from "../../backup/members";
import { backupLeaseName } from "../../contract/names";
import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Supervisor } from "../../core/engine";
import { tolerating } from "../../core/ports/kubernetes";
import { repeat } from "../../core/timing";
import { watchesBackups } from "./refused-backups";

/** A holder renews the Lease six times in this time. */
const intervalMs = 30_000;

export function watchBackupLease(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): void {
    const { context } = cache;
    const { api } = context;
    const name = backupLeaseName(context.cluster);
    let lastVersion: string | undefined;
    repeat(context, "look for a backup that was killed", async () => {
        const before = lastVersion;
        // While the API server is away, the holder cannot renew either.
        lastVersion = undefined;
        const lease = (await watchesBackups(cache, supervisor)) && (await tolerating([403], api.find("leases", name)));
        const { metadata: { resourceVersion } = {}, spec: { holderIdentity } = {} } = lease || {};
        lastVersion = resourceVersion;
        if (holderIdentity && resourceVersion === before) {
            const release = { metadata: { resourceVersion }, spec: { holderIdentity: null } };
            if (await tolerating([409], api.patch("leases", name, release)))
                await context.recordEvent("BackupFailed", silentEnd(holderIdentity));
        }
        return intervalMs;
    });
}
