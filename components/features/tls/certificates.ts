import {
    agentIdentity,
    type Certificates,
    type CertificateSource,
    type CertificateSpec,
} from "../../../agent/contract/certificates";
import type { ClusterValues } from "../../model/settings";
import { authoritySecretName, issuedSecretName, standardKeys, tlsSecretName } from "./secrets";

/** The certificate, taken from `tls.issuer`, or from the Secret that `own` names, if either is given. */
export function withSource(
    certificate: CertificateSpec,
    { tls }: ClusterValues,
    demands: Pick<CertificateSource, "hosts" | "commonName">,
    own?: { argument: string; secretName: string | undefined },
): CertificateSpec {
    if (own?.secretName) return { ...certificate, source: { ...demands, ...own, secretName: own.secretName } };
    const issued = {
        ...demands,
        argument: "tls.issuer",
        secretName: issuedSecretName(certificate.secretName),
        issued: true as const,
    };
    return tls?.issuer ? { ...certificate, source: issued } : certificate;
}

/** `essential` are the names without which a supplied certificate is refused. */
export function serverCertificate(
    certificate: CertificateSpec,
    values: ClusterValues,
    essential: string[],
): CertificateSpec {
    const { extraNames = [], serverSecretName: secretName } = values.tls ?? {};
    const named = { ...certificate, hosts: [...new Set([...certificate.hosts, ...extraNames])] };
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
): CertificateSpec {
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
        // A server may take the common name as the user, as etcd does, and the agent needs every privilege.
        agent: memberCertificate(cluster, "agent", values, "root", [agentIdentity]),
    };
}
