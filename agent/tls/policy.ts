// When a certificate of the cluster's own CA is issued anew.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { CertificateSpec } from "../contract/certificates";
import type { KeyPair } from "../core/ports/pki";

/** Allows for a node whose clock is behind. */
export const backdatingMs = 5 * 60_000;

const roundingMs = 5000;

export function expiryOf(certificate: string): Date {
    return new Date(new X509Certificate(certificate).validTo);
}

/** Why a certificate that someone else issued cannot be used now, if its dates are the reason. */
export function flawInDates(certificate: X509Certificate, now: Date): string | undefined {
    if (new Date(certificate.validTo) < now) return "has expired";
    const start = new Date(certificate.validFrom);
    // cert-manager does not backdate, and the API server tells its time only to the second.
    return start.getTime() > now.getTime() + roundingMs ? `is not valid before ${start.toISOString()}` : undefined;
}

function hasNames(certificate: X509Certificate, spec: CertificateSpec): boolean {
    const listed = certificate.subjectAltName?.split(", ") ?? [];
    const covers = (host: string): boolean =>
        isIP(host) ? certificate.checkIP(host) !== undefined : listed.includes(`DNS:${host}`);
    const { CN, O } = certificate.toLegacyObject().subject;
    return (
        CN === spec.commonName &&
        O === spec.organization &&
        listed.length === spec.hosts.length &&
        spec.hosts.every(covers)
    );
}

export function reasonToIssue(
    present: Partial<KeyPair>,
    spec: CertificateSpec,
    authority: string,
    now: number,
): string | undefined {
    let certificate: X509Certificate;
    try {
        certificate = new X509Certificate(present.certificate ?? "");
        if (!certificate.checkPrivateKey(createPrivateKey(present.key ?? ""))) return "its key did not match";
    } catch {
        return "there was none";
    }
    const issuer = new X509Certificate(authority);
    if (!certificate.verify(issuer.publicKey)) return "the CA changed";
    if (!hasNames(certificate, spec)) return "its names changed";
    // An earlier release dated certificates by its node's clock, which may have been fast.
    if (Date.parse(certificate.validFrom) > now) return "it was not yet valid";

    const issuedAt = Date.parse(certificate.validFrom) + backdatingMs;
    const expiresAt = Date.parse(certificate.validTo);
    const lastPossible = Date.parse(issuer.validTo);
    const wantedExpiry = Math.min(issuedAt + spec.lifetimeSeconds * 1000, lastPossible);
    if (Math.abs(expiresAt - wantedExpiry) > roundingMs) return "its lifetime changed";
    // A certificate that ends with its CA is not renewed, since the next one could last no longer.
    if (expiresAt >= lastPossible) return undefined;
    return now > issuedAt + ((expiresAt - issuedAt) * 2) / 3 ? "two thirds of its life had passed" : undefined;
}
