import {
    agentIdentity,
    type CertificateKeys,
    type CertificatePlan,
    type Certificates,
    type CertificateSource,
} from "../../agent/description";
import { type ClusterValues, defaultDomain, defaultNamespace, type FilledSecret } from "./blueprint";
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

/** The Secrets that every engine has. `issuable` says whether its users have certificates. */
export function commonSecrets(
    cluster: string,
    users: Record<string, { secretNamespaces?: string[] }> = {},
    issuable = false,
): FilledSecret[] {
    return [
        { name: authoritySecretName(cluster), copies: [] },
        { name: tlsSecretName(cluster, "agent"), copies: [] },
        { name: tlsSecretName(cluster, "server"), copies: [], issuable: true },
        ...Object.entries(users).map(([user, { secretNamespaces = [] }]) => ({
            name: userSecretName(cluster, user),
            copies: secretNamespaces,
            issuable,
        })),
    ];
}

function zones({ namespace = defaultNamespace, clusterDomain = defaultDomain }: ClusterValues): string[] {
    return [namespace, `${namespace}.svc`, `${namespace}.svc.${clusterDomain}`];
}

/** Every name by which a Service can be reached. */
export function serviceHosts(service: string, values: ClusterValues): string[] {
    return [service, ...zones(values).map((zone) => `${service}.${zone}`)];
}

/** The names of the pods behind a headless Service. */
export function memberHosts(headlessService: string, values: ClusterValues): string[] {
    return zones(values)
        .slice(1)
        .map((zone) => `*.${headlessService}.${zone}`);
}

/** Where cert-manager puts the certificate that the agent copies to `secretName`. */
export const issuedSecretName = (secretName: string): string => `${secretName}-issued`;

/** The plan with its certificate taken from `tls.issuer`, or from the Secret that `own` names, if either is given. */
export function withSource(
    plan: CertificatePlan,
    { tls }: ClusterValues,
    demands: Pick<CertificateSource, "hosts" | "commonName">,
    own?: { argument: string; secretName: string | undefined },
): CertificatePlan {
    if (own?.secretName) return { ...plan, source: { ...demands, ...own, secretName: own.secretName } };
    const issued = {
        ...demands,
        argument: "tls.issuer",
        secretName: issuedSecretName(plan.secretName),
        issued: true as const,
    };
    return tls?.issuer ? { ...plan, source: issued } : plan;
}

/** `essential` are the names without which a supplied certificate is refused. */
export function serverCertificate(plan: CertificatePlan, values: ClusterValues, essential: string[]): CertificatePlan {
    const { extraNames = [], serverSecretName: secretName } = values.tls ?? {};
    const named = { ...plan, hosts: [...new Set([...plan.hosts, ...extraNames])] };
    return withSource(
        named,
        values,
        { hosts: [...essential, ...extraNames] },
        { argument: "tls.serverSecretName", secretName },
    );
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
