import { annotations, type CertificatePlan, type CertificateOrder } from "../description";
import { ApiError } from "../kubernetes/api";
import { contentOf, publishSecret, writeSecret } from "../kubernetes/secrets";
import { type Authority, ensureAuthority, type Issuer, loadSigning } from "./authority";
import { type Credentials, memberPlans, splitPem, type Use } from "./credentials";
import { expiryOf, reasonToIssue } from "./policy";

export interface Issued {
    authority: Authority;
    credentials: Map<Use, Credentials>;
}

async function ensureLeaf(site: Issuer, plan: CertificatePlan, authority: Authority): Promise<Credentials> {
    const { secretName, keys } = plan;
    const secret = await site.api.get("secrets", secretName);
    const stored = contentOf(secret);
    const present = { certificate: splitPem(stored[keys.certificate] ?? "")[0] ?? "", key: stored[keys.key] ?? "" };
    const reason = reasonToIssue(present, plan, authority.certificate, Date.now());
    const leaf = reason ? await (await loadSigning()).issue(plan, authority) : present;

    const credentials = { cert: leaf.certificate + authority.chain, key: leaf.key, ca: authority.trusted };
    const content = { [keys.certificate]: credentials.cert, [keys.key]: leaf.key, [keys.authorities]: credentials.ca };
    const expires = expiryOf(leaf.certificate).toISOString();
    await writeSecret(site.api, secret, content, { [annotations.expires]: expires });
    if (reason) {
        await site.announce("CertificateIssued", `Issued ${secretName}, valid until ${expires}, because ${reason}.`);
    }
    await publishSecret(site.api, secretName, plan.copies, content, { [annotations.expires]: expires });
    return credentials;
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

/** Issues or renews what the members themselves need. */
export async function ensureMemberCertificates(site: Issuer, description: CertificateOrder): Promise<Issued> {
    const authority = await untilUncontested(() => ensureAuthority(site, description));
    const credentials = new Map<Use, Credentials>();
    for (const [use, plan] of memberPlans(description.certificates)) {
        credentials.set(use, await untilUncontested(() => ensureLeaf(site, plan, authority)));
    }
    return { authority, credentials };
}

/** Apart from the members' own, so that a client's missing namespace never keeps a member from starting. */
export async function ensureClientCertificates(
    site: Issuer,
    description: CertificateOrder,
    authority: Authority,
): Promise<void> {
    const results = await Promise.allSettled(
        description.certificates.clients.map((plan) => untilUncontested(() => ensureLeaf(site, plan, authority))),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** Often enough to try many times within the last third of the shortest life. */
export function renewalIntervalMs({ certificates }: CertificateOrder): number {
    const plans = [certificates.server, ...certificates.clients];
    return Math.min(60, ...plans.map(({ lifetimeSeconds }) => lifetimeSeconds / 20)) * 1000;
}
