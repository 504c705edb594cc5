import type { EtcdSpec } from "../../../agent/contract/etcd";
import { differ } from "../../lib/checksum";
import type { RestartPolicy } from "../../model/engine";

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

/** etcd reads its configuration and the CAs that it trusts only at start. */
export const etcdRestarts: RestartPolicy<EtcdSpec> = {
    startupConfig: { of: ({ config, clientTls }) => [config, clientTls], cause: "etcd's flags or quota change" },
    predict: (before, after) => ({
        cause: trustChanges(before, after) ? "the CAs change" : undefined,
        consequence:
            before.clientTls === after.clientTls
                ? undefined
                : "That means downtime for each client, until it follows tls.enabled.",
    }),
};
