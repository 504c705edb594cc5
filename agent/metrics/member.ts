// What the agent itself knows of a member and its cluster, as metrics.
import { X509Certificate } from "node:crypto";
import { statfsSync } from "node:fs";
import { installed, memberPlans, splitPem } from "../certificates/credentials";
import type { Supervisor } from "../cluster/engine";
import { votersOf } from "../cluster/record";
import type { Description } from "../description";
import { contentOf } from "../kubernetes/secrets";
import type { Neighbourhood } from "../member/neighbourhood";
import { exposition, type Sample } from "./exposition";

const clientsCheckedEveryMs = 300_000;

const timestamp = (name: string, time = "", labels?: Sample["labels"]): Sample => ({
    name: `quorate_${name}_timestamp_seconds`,
    labels,
    value: Date.parse(time) / 1000,
});

function lifeOf(secret: string, bundle = ""): Sample[] {
    const [pem] = splitPem(bundle);
    if (!pem) return [];
    const { validFrom, validTo } = new X509Certificate(pem);
    return [
        timestamp("certificate_start", validFrom, { secret }),
        timestamp("certificate_expiry", validTo, { secret }),
    ];
}

export class MemberMetrics {
    private clients = { readAt: -Infinity, samples: [] as Sample[] };

    constructor(
        private readonly around: Neighbourhood<Description>,
        private readonly supervisor: Supervisor,
    ) {}

    async text(): Promise<string> {
        const { around, supervisor } = this;
        const {
            record,
            backupStatus,
            description: { certificates },
        } = around;
        const [{ serving, leader }, server = []] = await Promise.all([supervisor.condition(), supervisor.metrics?.()]);
        const { blocks, bavail, bsize } = statfsSync(around.volume.root);
        return exposition([
            ...server,
            { name: "quorate_member_serving", value: serving },
            { name: "quorate_member_leader", value: leader },
            { name: "quorate_cluster_voters", value: votersOf(record.seats).length },
            { name: "quorate_volume_size_bytes", value: blocks * bsize },
            { name: "quorate_volume_free_bytes", value: bavail * bsize },
            timestamp("cluster_founded", record.foundedAt),
            timestamp("last_backup", backupStatus.lastBackup),
            timestamp("last_verified_backup", backupStatus.lastVerifiedBackup),
            timestamp("logs_shipped", backupStatus.logsThrough),
            ...lifeOf(certificates.authoritySecretName, installed("agent").ca),
            ...memberPlans(certificates).flatMap(([use, { secretName }]) => lifeOf(secretName, installed(use).cert)),
            ...(leader ? this.clientCertificates() : []),
        ]);
    }

    /** As they were last read, since a scrape must not wait for the API server. */
    private clientCertificates(): Sample[] {
        const { site, description } = this.around;
        if (performance.now() - this.clients.readAt > clientsCheckedEveryMs) {
            this.clients.readAt = performance.now();
            const lives = description.certificates.clients.map(async ({ secretName, keys }) =>
                lifeOf(secretName, contentOf(await site.api.find("secrets", secretName))[keys.certificate]),
            );
            Promise.all(lives).then(
                (found) => (this.clients.samples = found.flat()),
                () => undefined,
            );
        }
        return this.clients.samples;
    }
}
