import { annotations, type CertificatePlan, type CertificateOrder } from "../description";
import { ApiError } from "../kubernetes/api";
import { contentOf, publishSecret, writeSecret } from "../kubernetes/secrets";
import { type Authority, ensureAuthority, type Issuer, loadSigning } from "./authority";
import { type Credentials, joinPem, memberPlans, splitPem, type Use } from "./credentials";
import { expiryOf, reasonToIssue } from "./policy";
import { leadsTo, readSource, type Side, surveySources } from "./sources";

/** Several renewal turns, so that a certificate is replaced before it ends, also for a client whose clock is ahead. */
const expiryMarginMs = 5 * 60_000;

/** `reason` says why it has just been issued. */
type Leaf = Omit<Credentials, "ca"> & { reason?: string };

export interface Issued {
    authority: Authority;
    credentials: Map<Use, Credentials>;
}

/** The source's certificate. While that is flawed or of a CA not yet admitted, the last good one is kept until it ends. */
async function supplied(
    site: Issuer,
    { source }: CertificatePlan,
    side: Side,
    admitted: string,
    present: Leaf,
): Promise<Leaf | undefined> {
    if (!source) return undefined;
    const { credentials } = await readSource(site.api, source, side);
    if (credentials && leadsTo(credentials.cert, admitted)) return credentials;
    return leadsTo(present.cert, admitted) && expiryOf(present.cert).getTime() > Date.now() + expiryMarginMs
        ? present
        : undefined;
}

async function issued(plan: CertificatePlan, authority: Authority, { cert, key }: Leaf): Promise<Leaf> {
    const present = { certificate: splitPem(cert)[0] ?? "", key };
    const reason = reasonToIssue(present, plan, authority.certificate, Date.now());
    const leaf = reason ? await (await loadSigning()).issue(plan, authority) : present;
    return { cert: leaf.certificate + authority.chain, key: leaf.key, reason };
}

/** `alsoTrusted` are the other CAs that vouch for those whom the certificate's holder talks to. */
async function ensureLeaf(
    site: Issuer,
    plan: CertificatePlan,
    authority: Authority,
    side: Side,
    alsoTrusted: string,
): Promise<Credentials> {
    const { secretName, keys } = plan;
    const secret = await site.api.get("secrets", secretName);
    const stored = contentOf(secret);
    const present = { cert: stored[keys.certificate] ?? "", key: stored[keys.key] ?? "" };
    const { cert, key, reason } =
        (await supplied(site, plan, side, authority.admitted[side], present)) ??
        (await issued(plan, authority, present));
    const ca = joinPem(authority.trusted, alsoTrusted);
    const content = { [keys.certificate]: cert, [keys.key]: key, [keys.authorities]: ca };
    const expires = expiryOf(cert).toISOString();
    await writeSecret(site.api, secret, content, { [annotations.expires]: expires });
    if (reason) {
        await site.announce("CertificateIssued", `Issued ${secretName}, valid until ${expires}, because ${reason}.`);
    } else if (plan.source && cert !== present.cert) {
        await site.announce(
            "CertificateTaken",
            `Took ${secretName}, valid until ${expires}, from ${plan.source.secretName}.`,
        );
    }
    await publishSecret(site.api, secretName, plan.copies, content, { [annotations.expires]: expires });
    return { cert, key, ca };
}

/** Several agents may do this at once. Each write is a compare-and-swap, and a loser takes the winner's result. */
async function untilUncontested<T>(work: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
        try {
            return await work();
        } catch (error) {
            if (attempt === 5 || !(error instanceof ApiError && error.status === 409)) throw error;
        }
    }
}

/** What the members themselves need. Apart, so that a client's missing namespace never keeps a member from starting. */
export async function ensureMemberCertificates(site: Issuer, description: CertificateOrder): Promise<Issued> {
    const authority = await untilUncontested(() => ensureAuthority(site, description));
    const credentials = new Map<Use, Credentials>();
    // etcd's server checks its clients' certificates. MySQL's, which has no peer port, checks the other servers'.
    const checked = authority.admitted[description.certificates.peer ? "client" : "server"];
    for (const [use, plan] of memberPlans(description.certificates)) {
        const alsoTrusted = use === "server" ? checked : "";
        credentials.set(use, await untilUncontested(() => ensureLeaf(site, plan, authority, "server", alsoTrusted)));
    }
    return { authority, credentials };
}

/** Issues or renews the members' certificates, and then the clients'. */
export async function ensureCertificates(site: Issuer, description: CertificateOrder): Promise<Issued> {
    const { authority, credentials } = await ensureMemberCertificates(site, description);
    const results = await Promise.allSettled(
        description.certificates.clients.map((plan) =>
            untilUncontested(() => ensureLeaf(site, plan, authority, "client", authority.admitted.server)),
        ),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
    return { authority, credentials };
}

/** Why the supplied certificates are not all in use, if they are not. */
export async function heldBack(
    site: Issuer,
    { certificates }: CertificateOrder,
    { admitted }: Authority,
): Promise<string | undefined> {
    const { grew, flaws } = await surveySources(site.api, certificates, admitted);
    if (grew) {
        flaws.push("A supplied Secret has a new CA. To trust it, change triggers.retry and run pulumi up.");
    }
    return flaws.join(" ") || undefined;
}

/** Often enough to try many times within the last third of the shortest life. */
export function renewalIntervalMs({ certificates }: CertificateOrder): number {
    const plans = [certificates.server, ...certificates.clients];
    return Math.min(60, ...plans.map(({ lifetimeSeconds }) => lifetimeSeconds / 20)) * 1000;
}
