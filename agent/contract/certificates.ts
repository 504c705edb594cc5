/** The name in the certificate by which a cluster's agents know each other. It never resolves. */
export const agentIdentity = "agent.quorate.invalid";

/** The keys of a Secret that hold a certificate, its key, and the CAs to trust. */
export interface CertificateKeys {
    certificate: string;
    key: string;
    authorities: string;
}

/** A `kubernetes.io/tls` Secret that the user or cert-manager keeps current. */
export interface CertificateSource {
    secretName: string;
    /** The argument that an error about this Secret names. */
    argument: string;
    /** The hosts that its certificate must be valid for. */
    hosts: string[];
    commonName?: string;
    /** Whether cert-manager fills the Secret, so that a flaw in it may pass by itself. */
    issued?: true;
}

export interface CertificateSpec {
    secretName: string;
    keys: CertificateKeys;
    commonName: string;
    organization?: string;
    /** DNS names and IP addresses. */
    hosts: string[];
    lifetimeSeconds: number;
    /** Other namespaces that hold a Secret of the same name and content. */
    copies: string[];
    /** Where to take the certificate from, in place of issuing it. */
    source?: CertificateSource;
}

export interface Certificates {
    authoritySecretName: string;
    /** A `kubernetes.io/tls` Secret with the user's own CA. */
    suppliedAuthoritySecretName?: string;
    agent: CertificateSpec;
    server: CertificateSpec;
    peer?: CertificateSpec;
    clients: CertificateSpec[];
    /** A Secret with the CA of clients whose certificates Quorate does not keep, under one of those keys. */
    trustedClients?: { secretName: string; keys: string[] };
}

/** The Secrets that the agent reads in order to fill those of the certificates. */
export function suppliedSecrets({ suppliedAuthoritySecretName, server, clients }: Certificates): string[] {
    const sources = [server, ...clients].map(({ source }) => source?.secretName);
    return [suppliedAuthoritySecretName, ...sources].filter((name) => name !== undefined);
}
