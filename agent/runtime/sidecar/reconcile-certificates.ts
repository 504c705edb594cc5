import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Supervisor } from "../../core/engine";
import { messageOf, onChange } from "../../core/errors";
import { contentOf } from "../../core/kubernetes/secrets";
import { ObjectWatch } from "../../core/kubernetes/watch";
import type { PeerServer } from "../../core/ports/network";
import { repeat } from "../../core/timing";
import { credentialsIn, install, installed, memberCertificates } from "../../tls/credentials";
import { ensureCertificates, heldBack, renewalIntervalMs } from "../../tls/renewal";

/** Renews the TLS Secrets when they are due, and gives each change in them to the server at once. */
export function reconcileCertificates(
    cache: ClusterCache<ClusterSpec>,
    supervisor: Supervisor,
    server: PeerServer,
): void {
    const { context } = cache;
    const { clock, disk, log } = context;
    for (const [use, { secretName, keys }] of memberCertificates(cache.spec.certificates)) {
        const secret: ObjectWatch<"secrets"> = new ObjectWatch(context, "secrets", secretName, () => {
            const credentials = credentialsIn(contentOf(secret.value), keys);
            if (!credentials) return;
            try {
                if (!supervisor.accepts(credentials.ca)) {
                    const advice =
                        "is from a CA that the running members do not trust. Delete all their pods at once so that they do.";
                    void context.recordEvent("AuthorityUnknown", `${secretName} ${advice}`);
                } else if (install(disk, use, credentials) && use === "agent") {
                    cache.peers.setCredentials(installed(disk, "agent"));
                    server.setCredentials(installed(disk, "agent"));
                }
            } catch (error) {
                log(`cannot use ${secretName}: ${messageOf(error)}`);
            }
        });
    }

    const warn = onChange((why) => void context.recordEvent("CertificateHeldBack", why));
    let checkedAt = clock.uptimeMs();
    repeat(context, "renew certificates", async () => {
        const { spec } = cache;
        const due = clock.uptimeMs() - checkedAt > renewalIntervalMs(spec);
        if (cache.synced && !cache.terminating && due) {
            checkedAt = clock.uptimeMs();
            const { authority } = await ensureCertificates(context, spec);
            warn(await heldBack(context, spec, authority));
        }
        return 2000;
    });
}
