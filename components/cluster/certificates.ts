import { agentIdentity, type CertificateKeys, type CertificatePlan, type Certificates } from "../../agent/description";
import { clusterDomain, type ClusterValues } from "./blueprint";
import { checksum } from "./checksum";

export const standardKeys: CertificateKeys = { certificate: "tls.crt", key: "tls.key", authorities: "ca.crt" };

export const authoritySecretName = (cluster: string): string => `${cluster}-ca`;
export const tlsSecretName = (cluster: string, use: string): string => `${cluster}-${use}-tls`;

/** A name that cannot be part of an object's name is told apart from its lookalikes by a checksum. */
export function userSecretName(cluster: string, user: string): string {
    const plain = user
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "-")
        .replace(/^-|-$/g, "");
    return [cluster, "user", plain, plain === user ? "" : checksum(user).slice(0, 8)].filter(Boolean).join("-");
}

/** Every name by which a Service can be reached. */
export function serviceHosts(service: string, namespace: string): string[] {
    return [
        service,
        `${service}.${namespace}`,
        `${service}.${namespace}.svc`,
        `${service}.${namespace}.svc.${clusterDomain}`,
    ];
}

/** The names of the pods behind a headless Service. */
export function memberHosts(headlessService: string, namespace: string): string[] {
    return [`*.${headlessService}.${namespace}.svc`, `*.${headlessService}.${namespace}.svc.${clusterDomain}`];
}

export function memberCertificate(
    cluster: string,
    use: string,
    values: ClusterValues,
    commonName: string,
    hosts: string[],
): CertificatePlan {
    const lifetimeSeconds = values.tls?.lifetimeSeconds ?? 90 * 86_400;
    return {
        secretName: tlsSecretName(cluster, use),
        keys: standardKeys,
        commonName,
        hosts,
        lifetimeSeconds,
        copies: [],
    };
}

export function agentCertificates(
    cluster: string,
    values: ClusterValues,
): Pick<Certificates, "authoritySecretName" | "suppliedAuthoritySecretName" | "agent"> {
    return {
        authoritySecretName: authoritySecretName(cluster),
        suppliedAuthoritySecretName: values.tls?.caSecretName,
        // etcd takes the common name as the user, and only root may look after a cluster.
        agent: memberCertificate(cluster, "agent", values, "root", [agentIdentity]),
    };
}
