import type { CertificateSpec } from "../contract/certificates";
import { annotations } from "../contract/metadata";
import type { TlsSpec } from "../contract/spec";
import { contentOf, publishSecret, writeSecret } from "../core/kubernetes/secrets";
import { ApiError } from "../core/ports/kubernetes";
import type { Credentials } from "../core/ports/network";
import { type Authority, ensureAuthority, type Issuer } from "./authority";
import { type CertificateUse, joinPem, memberCertificates, splitPem } from "./credentials";
import { leadsTo, readSource, readSources, type Side } from "./sources";

/**
 * Several renewal intervals, so that a certificate is replaced before it expires, also for a client whose clock is
 * ahead.
 */
const expiryMarginMs = 5 * 60_000;

/** `reason` says why the certificate has just been issued. */
type Leaf = Omit<Credentials, "ca"> & { reason?: string };

export interface Issued {
    authority: Authority;
    credentials: Map<CertificateUse, Credentials>;
}

/**
 * The source's certificate. While that is flawed or its CA is not yet trusted, the last good one stays until it
 * expires.
 */
async function supplied(
    context: Issuer,
    { source }: CertificateSpec,
    side: Side,
    externalCas: string,
    present: Leaf,
): Promise<Leaf | undefined> {
    if (!source) return undefined;
    const { credentials } = await readSource(context, source, side);
    if (credentials && leadsTo(credentials.cert, externalCas)) return credentials;
    return leadsTo(present.cert, externalCas) &&
        context.pki.expiryOf(present.cert).getTime() > context.api.now().getTime() + expiryMarginMs
        ? present
        : undefined;
}

async function issued(
    { pki, api }: Issuer,
    wanted: CertificateSpec,
    authority: Authority,
    { cert, key }: Leaf,
): Promise<Leaf> {
    const present = { certificate: splitPem(cert)[0] ?? "", key };
    const now = api.now();
    const reason = pki.reasonToIssue(present, wanted, authority.certificate, now.getTime());
    const leaf = reason ? await pki.issue(wanted, authority, now) : present;
    return { cert: leaf.certificate + authority.chain, key: leaf.key, reason };
}

/** `alsoTrusted` are further CAs for the Secret's trust bundle. */
async function ensureLeaf(
    context: Issuer,
    wanted: CertificateSpec,
    authority: Authority,
    side: Side,
    alsoTrusted: string,
): Promise<Credentials> {
    const { secretName, keys } = wanted;
    const secret = await context.api.get("secrets", secretName);
    const stored = contentOf(secret);
    const present = { cert: stored[keys.certificate] ?? "", key: stored[keys.key] ?? "" };
    const { cert, key, reason } =
        (await supplied(context, wanted, side, authority.externalCas[side], present)) ??
        (await issued(context, wanted, authority, present));
    const ca = joinPem(authority.trusted, alsoTrusted);
    const content = { [keys.certificate]: cert, [keys.key]: key, [keys.authorities]: ca };
    const expires = context.pki.expiryOf(cert).toISOString();
    await writeSecret(context.api, secret, content, { [annotations.expires]: expires });
    if (reason) {
        await context.recordEvent(
            "CertificateIssued",
            `Issued ${secretName}, valid until ${expires}, because ${reason}.`,
        );
    } else if (wanted.source && cert !== present.cert) {
        await context.recordEvent(
            "CertificateTaken",
            `Took ${secretName}, valid until ${expires}, from ${wanted.source.secretName}.`,
        );
    }
    await publishSecret(context.api, secretName, wanted.copies, content, { [annotations.expires]: expires });
    return { cert, key, ca };
}

/** Several agents may issue a certificate at once. Each write is a compare-and-swap, and a loser takes the winner's. */
async function untilUncontested<T>(work: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
        try {
            return await work();
        } catch (error) {
            if (attempt === 5 || !(error instanceof ApiError && error.status === 409)) throw error;
        }
    }
}

/**
 * Issues or renews the members' certificates alone, so that a client's missing namespace never keeps a member from
 * starting.
 */
export async function ensureMemberCertificates(context: Issuer, spec: TlsSpec): Promise<Issued> {
    const authority = await untilUncontested(() => ensureAuthority(context, spec));
    const credentials = new Map<CertificateUse, Credentials>();
    // etcd's server checks its clients' certificates. MySQL's, which has no peer port, checks the other servers'.
    const checked = authority.externalCas[spec.certificates.peer ? "client" : "server"];
    for (const [use, wanted] of memberCertificates(spec.certificates)) {
        const alsoTrusted = use === "server" ? checked : "";
        credentials.set(
            use,
            await untilUncontested(() => ensureLeaf(context, wanted, authority, "server", alsoTrusted)),
        );
    }
    return { authority, credentials };
}

/** Issues or renews the members' certificates, and then the clients'. */
export async function ensureCertificates(context: Issuer, spec: TlsSpec): Promise<Issued> {
    const { authority, credentials } = await ensureMemberCertificates(context, spec);
    const results = await Promise.allSettled(
        spec.certificates.clients.map((wanted) =>
            untilUncontested(() => ensureLeaf(context, wanted, authority, "client", authority.externalCas.server)),
        ),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
    return { authority, credentials };
}

/** Why the supplied certificates are not all in use, if they are not. */
export async function heldBack(
    context: Issuer,
    { certificates }: TlsSpec,
    { externalCas }: Authority,
): Promise<string | undefined> {
    const { grew, flaws } = await readSources(context, certificates, externalCas);
    if (grew) {
        flaws.push("A supplied Secret has a new CA. To trust it, change triggers.retry and run pulumi up.");
    }
    return flaws.join(" ") || undefined;
}

/** How often renewal is checked: many times within the last third of the shortest certificate's life. */
export function renewalIntervalMs({ certificates }: TlsSpec): number {
    const all = [certificates.server, ...certificates.clients];
    return Math.min(60, ...all.map(({ lifetimeSeconds }) => lifetimeSeconds / 20)) * 1000;
}
