import type { CertificateSpec } from "../../contract/certificates";

export interface KeyPair {
    certificate: string;
    key: string;
}

/** Signs and checks the certificates of the cluster's own CA. Texts are PEM, and `now` is the API server's time. */
export interface Pki {
    createAuthority(now: Date): Promise<KeyPair>;
    /** A new CA's name and key, signed by the old CA, for clients that trust only the old one. */
    crossSign(certificate: string, by: KeyPair, now: Date): Promise<string>;
    issue(spec: CertificateSpec, by: KeyPair, now: Date): Promise<KeyPair>;
    /** Why a certificate must be issued now, or undefined if the present one will do. */
    reasonToIssue(present: Partial<KeyPair>, spec: CertificateSpec, authority: string, now: number): string | undefined;
    expiryOf(certificate: string): Date;
}
