import { createPrivateKey, X509Certificate } from "node:crypto";
import type { Site } from "../cluster/site";
import type { CertificateOrder } from "../description";
import { contentOf, type SecretContent, writeSecret } from "../kubernetes/secrets";
import { Refusal } from "../log";
import { splitPem } from "./credentials";
import { expiryOf, type KeyPair } from "./policy";
import { type Admitted, surveySources } from "./sources";

export interface Authority extends KeyPair {
    /** This authority, then the earlier ones that have not been retired. */
    trusted: string;
    /** Cross-certificates that lead from this authority to the earlier ones. Every leaf carries them. */
    chain: string;
    admitted: Admitted;
    /** The last `triggers.rotateCa` and `triggers.retireCa` that were honoured. */
    rotated: string;
    retired: string;
}

export type Issuer = Pick<Site, "api" | "namespace" | "announce">;

export type AuthorityChange = "rotate" | "admit" | "retire";

export const loadSigning = (): Promise<typeof import("./signing.js")> => import("./signing.js");

function decode(content: SecretContent): Authority | undefined {
    const { "ca.crt": certificate, "ca.key": key, "trusted.crt": trusted, "chain.crt": chain = "" } = content;
    if (!certificate || !key || !trusted) return undefined;
    const { "server-ca.crt": server = "", "client-ca.crt": client = "", rotated = "", retired = "" } = content;
    return { certificate, key, trusted, chain, admitted: { server, client }, rotated, retired };
}

function encode({ certificate, key, trusted, chain, admitted, rotated, retired }: Authority): SecretContent {
    const own = { "ca.crt": certificate, "ca.key": key, "trusted.crt": trusted, "chain.crt": chain };
    return { ...own, "server-ca.crt": admitted.server, "client-ca.crt": admitted.client, rotated, retired };
}

function flawOf(certificate: string, key: string): string | undefined {
    try {
        const parsed = new X509Certificate(certificate);
        if (!parsed.ca) return "its tls.crt is not a CA certificate";
        // Trusting the root above it would let in every certificate under that root.
        if (!parsed.verify(parsed.publicKey)) return "its tls.crt is not a self-signed root";
        if (!parsed.checkPrivateKey(createPrivateKey(key))) return "its tls.key does not belong to its tls.crt";
        return expiryOf(certificate) < new Date() ? "its tls.crt has expired" : undefined;
    } catch {
        return "it lacks a readable tls.crt or tls.key";
    }
}

async function suppliedAuthority(site: Issuer, description: CertificateOrder): Promise<KeyPair | undefined> {
    const name = description.certificates.suppliedAuthoritySecretName;
    if (name === undefined) return undefined;
    const secret = await site.api.find("secrets", name);
    const { "tls.crt": bundle = "", "tls.key": key = "" } = contentOf(secret);
    const certificate = splitPem(bundle)[0] ?? "";
    const flaw = secret ? flawOf(certificate, key) : "it does not exist";
    if (flaw) {
        throw new Refusal(
            `tls.caSecretName is "${name}", but ${flaw}. Give a Secret in ${site.namespace} with a CA's tls.crt and tls.key.`,
        );
    }
    return { certificate, key };
}

/** The cluster's authority. Whichever agent first finds none creates it. */
export async function ensureAuthority(site: Issuer, description: CertificateOrder): Promise<Authority> {
    const secret = await site.api.get("secrets", description.certificates.authoritySecretName);
    const stored = decode(contentOf(secret));
    if (stored) return stored;
    const pair = (await suppliedAuthority(site, description)) ?? (await (await loadSigning()).createAuthority());
    const { rotateCa = "", retireCa = "" } = description.triggers;
    const { authorities: admitted } = await surveySources(site.api, description.certificates);
    const authority = { ...pair, trusted: pair.certificate, chain: "", admitted, rotated: rotateCa, retired: retireCa };
    await writeSecret(site.api, secret, encode(authority));
    await site.announce("AuthorityCreated", "Set up the certificate authority.");
    return authority;
}

export async function dueChange(
    site: Issuer,
    description: CertificateOrder,
    authority: Authority,
): Promise<AuthorityChange | undefined> {
    const { rotateCa, retireCa } = description.triggers;
    const supplied = await suppliedAuthority(site, description);
    if (supplied ? supplied.certificate !== authority.certificate : rotateCa && rotateCa !== authority.rotated) {
        return "rotate";
    }
    const { grew, flaws } = await surveySources(site.api, description.certificates, authority.admitted);
    if (flaws.length > 0)
        throw new (description.certificates.server.source?.issued ? Error : Refusal)(flaws.join("\n"));
    if (grew) return "admit";
    return retireCa && retireCa !== authority.retired ? "retire" : undefined;
}

export async function rotated(old: Authority, next: KeyPair): Promise<Authority> {
    const vouched = await (await loadSigning()).crossSign(next.certificate, old);
    return { ...old, ...next, trusted: next.certificate + old.trusted, chain: vouched + old.chain };
}

export async function changeAuthority(
    site: Issuer,
    description: CertificateOrder,
    change: AuthorityChange,
): Promise<void> {
    const secret = await site.api.get("secrets", description.certificates.authoritySecretName);
    const old = decode(contentOf(secret));
    if (!old || (await dueChange(site, description, old)) !== change) return;
    const { rotateCa = "", retireCa = "" } = description.triggers;
    if (change === "rotate") {
        const next = (await suppliedAuthority(site, description)) ?? (await (await loadSigning()).createAuthority());
        await writeSecret(site.api, secret, encode({ ...(await rotated(old, next)), rotated: rotateCa }));
        await site.announce("AuthorityRotated", "Moved to a new certificate authority. The old one is still trusted.");
    } else if (change === "admit") {
        const { authorities: admitted } = await surveySources(site.api, description.certificates, old.admitted);
        await writeSecret(site.api, secret, encode({ ...old, admitted }));
        await site.announce("AuthorityAdmitted", "Began to trust the CAs of the certificates that are supplied.");
    } else {
        const { authorities: admitted } = await surveySources(site.api, description.certificates);
        await writeSecret(
            site.api,
            secret,
            encode({ ...old, trusted: old.certificate, chain: "", admitted, retired: retireCa }),
        );
        await site.announce("AuthorityRetired", "Stopped trusting earlier certificate authorities.");
    }
}
