import type { Certificates, CertificateSpec } from "../../agent/contract/certificates";
import { takeOverKeys } from "../../agent/contract/take-over";
import { agentCertificates, memberCertificate, serverCertificate, withSource } from "../features/tls/certificates";
import { memberHosts, serviceHosts } from "../features/tls/hosts";
import { commonSecrets, standardKeys, tlsSecretName, userSecretName } from "../features/tls/secrets";
import type { FilledSecret } from "../model/layout";
import { defaultNamespace } from "../model/settings";
import type { EtcdArgs } from "./args";
import { isAuthOn } from "./auth";
import type { CertificateUse, EtcdProfile, EtcdValues } from "./profile";

export const clientCommonName = "etcd client";

export function etcdSecrets({ cluster }: EtcdProfile, args: EtcdArgs, madeByParent: string[]): FilledSecret[] {
    const secrets = [
        ...commonSecrets(cluster, args.auth?.users, true),
        { name: tlsSecretName(cluster, "peer"), copies: [] },
        { name: tlsSecretName(cluster, "client"), copies: args.secretNamespaces ?? [], issuable: true },
    ];
    return secrets.map((secret) => ({ ...secret, madeByParent: madeByParent.includes(secret.name) }));
}

export function etcdCertificates(
    profile: EtcdProfile,
    values: EtcdValues,
    advertisedHosts: string[] = [],
): Certificates {
    const { cluster, organization } = profile;
    const namespace = values.namespace ?? defaultNamespace;
    const members = memberHosts(profile.headlessService, values);
    const certificate = (use: CertificateUse, hosts: string[]): CertificateSpec => ({
        ...memberCertificate(cluster, use, values, `etcd ${use}`, [...new Set(hosts)]),
        keys: profile.keys[use],
        organization,
    });
    const client = {
        ...certificate("client", []),
        lifetimeSeconds: values.tls?.clientLifetimeSeconds ?? 3650 * 86_400,
        copies: values.secretNamespaces ?? [],
    };
    const users = Object.entries(values.auth?.users ?? {}).map(([user, { secretNamespaces }]) => ({
        ...client,
        secretName: userSecretName(cluster, user),
        keys: standardKeys,
        commonName: user,
        copies: secretNamespaces ?? [],
    }));
    const server = certificate("server", [
        "localhost",
        ...members,
        ...serviceHosts(profile.clientService, values),
        ...advertisedHosts,
    ]);
    // etcd takes a certificate's common name as its user.
    const demands = ({ commonName }: CertificateSpec): { hosts: string[]; commonName?: string } => ({
        hosts: [],
        commonName: isAuthOn(values.auth) ? commonName : undefined,
    });
    const ownClient = { argument: "tls.clientSecretName", secretName: values.tls?.clientSecretName };
    const { takeOver, tls } = values;
    // The old cluster's own certificate may be all that is left of its CA, and it lacks the new Service's name.
    const servesOldNames = takeOver && tls?.extraNames?.length;
    const oldClients = takeOver?.clientSecretName;
    return {
        ...agentCertificates(cluster, values),
        server: serverCertificate(server, values, servesOldNames ? [] : [`${profile.clientService}.${namespace}.svc`]),
        peer: certificate("peer", [...members, ...advertisedHosts]),
        clients: [
            withSource(client, values, demands(client), ownClient),
            ...users.map((user) => withSource(user, values, demands(user))),
        ],
        trustedClients: oldClients ? { secretName: oldClients, keys: takeOverKeys.authorities } : undefined,
    };
}
