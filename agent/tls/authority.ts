// The cluster's CA: its Secret, its rotation, and the external CAs that the members trust beside it.
import { createPrivateKey, X509Certificate } from "node:crypto";
import type { TlsSpec } from "../contract/spec";
import type { AuthorityChange } from "../core/decide/rollout-steps";
import { TerminalError } from "../core/errors";
import { contentOf, type SecretContent, writeSecret } from "../core/kubernetes/secrets";
import type { PodContext } from "../core/pod-context";
import type { KeyPair, Pki } from "../core/ports/pki";
import { splitPem } from "./credentials";
import { flawInDates } from "./policy";
import { type ExternalCas, readSources } from "./sources";

export interface Authority extends KeyPair {
    /** This CA, then the earlier ones that have not been retired. */
    trusted: string;
    /** Cross-certificates that lead from this CA to the earlier ones. Every leaf carries them. */
    chain: string;
    externalCas: ExternalCas;
    /** The last `triggers.rotateCa` and `triggers.retireCa` that were honoured. */
    rotated: string;
    retired: string;
}

export type Issuer = Pick<PodContext, "api" | "pki" | "namespace" | "recordEvent">;

function decode(content: SecretContent): Authority | undefined {
    const { "ca.crt": certificate, "ca.key": key, "trusted.crt": trusted, "chain.crt": chain = "" } = content;
    if (!certificate || !key || !trusted) return undefined;
    const { "server-ca.crt": server = "", "client-ca.crt": client = "", rotated = "", retired = "" } = content;
    return { certificate, key, trusted, chain, externalCas: { server, client }, rotated, retired };
}

function encode({ certificate, key, trusted, chain, externalCas, rotated, retired }: Authority): SecretContent {
    const own = { "ca.crt": certificate, "ca.key": key, "trusted.crt": trusted, "chain.crt": chain };
    return { ...own, "server-ca.crt": externalCas.server, "client-ca.crt": externalCas.client, rotated, retired };
}

function flawOf(certificate: string, key: string, now: Date): string | undefined {
    try {
        const parsed = new X509Certificate(certificate);
        if (!parsed.ca) return "its tls.crt is not a CA certificate";
        // Trusting the root above an intermediate CA would let in every certificate under that root.
        if (!parsed.verify(parsed.publicKey)) return "its tls.crt is not a self-signed root";
        if (!parsed.checkPrivateKey(createPrivateKey(key))) return "its tls.key does not belong to its tls.crt";
        const untimely = flawInDates(parsed, now);
        return untimely && `its tls.crt ${untimely}`;
    } catch {
        return "it lacks a readable tls.crt or tls.key";
    }
}

async function suppliedAuthority(context: Issuer, spec: TlsSpec): Promise<KeyPair | undefined> {
    const name = spec.certificates.suppliedAuthoritySecretName;
    if (name === undefined) return undefined;
    const secret = await context.api.find("secrets", name);
    const { "tls.crt": bundle = "", "tls.key": key = "" } = contentOf(secret);
    const certificate = splitPem(bundle)[0] ?? "";
    const flaw = secret ? flawOf(certificate, key, context.api.now()) : "it does not exist";
    if (flaw) {
        throw new TerminalError(
            `tls.caSecretName is "${name}", but ${flaw}. Give a Secret in ${context.namespace} with a CA's tls.crt and tls.key.`,
        );
    }
    return { certificate, key };
}

async function nextAuthority(context: Issuer, spec: TlsSpec): Promise<KeyPair> {
    return (await suppliedAuthority(context, spec)) ?? context.pki.createAuthority(context.api.now());
}

/** The cluster's CA. Whichever agent first finds none creates it. */
export async function ensureAuthority(context: Issuer, spec: TlsSpec): Promise<Authority> {
    const secret = await context.api.get("secrets", spec.certificates.authoritySecretName);
    const stored = decode(contentOf(secret));
    if (stored) return stored;
    const pair = await nextAuthority(context, spec);
    const { rotateCa = "", retireCa = "" } = spec.triggers;
    const { authorities: externalCas } = await readSources(context, spec.certificates);
    const authority = {
        ...pair,
        trusted: pair.certificate,
        chain: "",
        externalCas,
        rotated: rotateCa,
        retired: retireCa,
    };
    await writeSecret(context.api, secret, encode(authority));
    await context.recordEvent("AuthorityCreated", "Set up the certificate authority.");
    return authority;
}

export async function dueChange(
    context: Issuer,
    spec: TlsSpec,
    authority: Authority,
): Promise<AuthorityChange | undefined> {
    const { rotateCa, retireCa } = spec.triggers;
    const supplied = await suppliedAuthority(context, spec);
    if (supplied ? supplied.certificate !== authority.certificate : rotateCa && rotateCa !== authority.rotated) {
        return "rotate";
    }
    const { grew, flaws } = await readSources(context, spec.certificates, authority.externalCas);
    if (flaws.length > 0) throw new (spec.certificates.server.source?.issued ? Error : TerminalError)(flaws.join("\n"));
    if (grew) return "trust-external";
    return retireCa && retireCa !== authority.retired ? "retire" : undefined;
}

/** Members that all start anew need no cross-certificate, which a CA that has expired could not give. */
export async function rotated(
    pki: Pki,
    old: Authority,
    next: KeyPair,
    now: Date,
    allStopped = false,
): Promise<Authority> {
    const chain = await pki.crossSign(next.certificate, old, now).then(
        (vouched) => vouched + old.chain,
        (error: unknown) => {
            if (allStopped && error instanceof TerminalError) return "";
            throw error;
        },
    );
    return { ...old, ...next, trusted: next.certificate + old.trusted, chain };
}

export async function changeAuthority(
    context: Issuer,
    spec: TlsSpec,
    change: AuthorityChange,
    allStopped = false,
): Promise<void> {
    const secret = await context.api.get("secrets", spec.certificates.authoritySecretName);
    const old = decode(contentOf(secret));
    if (!old || (await dueChange(context, spec, old)) !== change) return;
    const { rotateCa = "", retireCa = "" } = spec.triggers;
    if (change === "rotate") {
        const next = await nextAuthority(context, spec);
        await writeSecret(
            context.api,
            secret,
            encode({ ...(await rotated(context.pki, old, next, context.api.now(), allStopped)), rotated: rotateCa }),
        );
        await context.recordEvent(
            "AuthorityRotated",
            "Moved to a new certificate authority. The old one is still trusted.",
        );
    } else if (change === "trust-external") {
        const { authorities: externalCas } = await readSources(context, spec.certificates, old.externalCas);
        await writeSecret(context.api, secret, encode({ ...old, externalCas }));
        await context.recordEvent("AuthorityAdmitted", "Began to trust the CAs of the certificates that are supplied.");
    } else {
        const { authorities: externalCas } = await readSources(context, spec.certificates);
        await writeSecret(
            context.api,
            secret,
            encode({ ...old, trusted: old.certificate, chain: "", externalCas, retired: retireCa }),
        );
        await context.recordEvent("AuthorityRetired", "Stopped trusting earlier certificate authorities.");
    }
}
