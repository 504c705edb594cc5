import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { CertificatePlan } from "../description";

export interface KeyPair {
    certificate: string;
    key: string;
}

/** Allows for a node whose clock is behind. */
export const backdatingMs = 5 * 60_000;

const roundingMs = 5000;

export function expiryOf(certificate: string): Date {
    return new Date(new X509Certificate(certificate).validTo);
}

function hasNames(certificate: X509Certificate, plan: CertificatePlan): boolean {
    const listed = certificate.subjectAltName?.split(", ") ?? [];
    const covers = (host: string): boolean =>
        isIP(host) ? certificate.checkIP(host) !== undefined : listed.includes(`DNS:${host}`);
    const { CN, O } = certificate.toLegacyObject().subject;
    return (
        CN === plan.commonName &&
        O === plan.organization &&
        listed.length === plan.hosts.length &&
        plan.hosts.every(covers)
    );
}

/** Why a certificate must be issued now, or undefined if the present one will do. */
export function reasonToIssue(
    present: Partial<KeyPair>,
    plan: CertificatePlan,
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
    if (!certificate.verify(issuer.publicKey)) return "the authority changed";
    if (!hasNames(certificate, plan)) return "its names changed";

    const issuedAt = Date.parse(certificate.validFrom) + backdatingMs;
    const expiresAt = Date.parse(certificate.validTo);
    const lastPossible = Date.parse(issuer.validTo);
    const planned = Math.min(issuedAt + plan.lifetimeSeconds * 1000, lastPossible);
    if (Math.abs(expiresAt - planned) > roundingMs) return "its lifetime changed";
    // A successor could not outlive the authority either.
    if (expiresAt >= lastPossible) return undefined;
    return now > issuedAt + ((expiresAt - issuedAt) * 2) / 3 ? "two thirds of its life had passed" : undefined;
}
