import { type EtcdSpec, requiresCertificate, startupConfigOf } from "../../../agent/contract/etcd";
import { differ } from "../../lib/checksum";
import type { PredictedRestart, RestartPolicy } from "../../model/engine";

function trustChanges(before: EtcdSpec, after: EtcdSpec): boolean {
    // The CA of a supplied client certificate stays trusted after the argument is removed, until it is retired.
    const trustedSource = before.certificates.clients[0]?.source?.secretName;
    const trust = ({ triggers, certificates }: EtcdSpec): unknown => [
        triggers.rotateCa,
        triggers.retireCa,
        certificates.suppliedAuthoritySecretName,
        certificates.clients[0]?.source?.secretName ?? trustedSource,
    ];
    return differ(trust(before), trust(after));
}

function consequenceForClients(before: EtcdSpec, after: EtcdSpec): string | undefined {
    if (before.clientTls !== after.clientTls)
        return "That means downtime for each client, until it follows tls.enabled.";
    if (requiresCertificate(before) === requiresCertificate(after)) return undefined;
    if (requiresCertificate(after)) return "That shuts out each client that has no certificate.";
    return after.access && "That shuts out each client that has no password.";
}

const secondStep: PredictedRestart = {
    cause: "takeOver.removeOldMembers moves their peers to Quorate's own TLS",
    consequence: "Before that the old members are removed for good, which cuts off each client that knows only them.",
};

/** etcd reads its configuration and the CAs that it trusts only at start. */
export const etcdRestarts: RestartPolicy<EtcdSpec> = {
    startupConfig: { of: startupConfigOf, cause: "etcd's flags or quota change" },
    predict: (before, after) => ({
        cause: trustChanges(before, after) ? "the CAs change" : undefined,
        consequence: consequenceForClients(before, after),
        ...(after.takeOver?.removeOldMembers && before.takeOver && !before.takeOver.removeOldMembers && secondStep),
    }),
};
