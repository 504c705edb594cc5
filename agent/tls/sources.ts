// Certificates that the user or cert-manager issues. They serve only between clients and the server: peers and agents
// keep to the cluster's own CA, so that a CA with other uses has no power over the members.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import type { Certificates, CertificateSource } from "../contract/certificates";
import { contentOf } from "../core/kubernetes/secrets";
import type { Ports } from "../core/ports";
import type { Credentials } from "../core/ports/network";
import { joinPem, splitPem } from "./credentials";
import { flawInDates } from "./policy";

export type Side = "server" | "client";

/** The CAs of supplied certificates: those of the server, and those of clients. Only an update adds to them. */
export type ExternalCas = Record<Side, string>;

const purposes = { server: "1.3.6.1.5.5.7.3.1", client: "1.3.6.1.5.5.7.3.2" };
const longestChain = 10;

/** Whether the first certificate of `chain` leads to a self-signed one of `authorities`. */
export function leadsTo(chain: string, authorities: string): boolean {
    const parse = (bundle: string): X509Certificate[] => splitPem(bundle).map((pem) => new X509Certificate(pem));
    const signed = (certificate: X509Certificate, by: X509Certificate): boolean =>
        certificate.checkIssued(by) && certificate.verify(by.publicKey);
    const [[leaf, ...between], trusted] = [parse(chain), parse(authorities)];
    for (let link = leaf, length = 0; link && length < longestChain; length++) {
        const child: X509Certificate = link;
        link = [...trusted, ...between].find((parent) => signed(child, parent));
        if (link && trusted.includes(link) && signed(link, link)) return true;
    }
    return false;
}

export function flawOf(
    { cert, key, ca }: Credentials,
    source: CertificateSource,
    side: Side,
    now: Date,
): string | undefined {
    try {
        const leaf = new X509Certificate(cert);
        if (!leaf.checkPrivateKey(createPrivateKey(key))) return "its tls.key does not belong to its tls.crt";
        const untimely = flawInDates(leaf, now);
        if (untimely) return `its tls.crt ${untimely}`;
        if (!leadsTo(cert, ca)) return "its ca.crt does not hold the root that its tls.crt leads to";
        if (leaf.keyUsage?.includes(purposes[side]) === false) return `its tls.crt is not for ${side} authentication`;
        const covers = (host: string): unknown =>
            isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host.replace("*", "any"));
        const missing = source.hosts.filter((host) => !covers(host));
        if (missing.length > 0) return `its tls.crt is not valid for ${missing.join(", ")}`;
        const named = !source.commonName || leaf.toLegacyObject().subject.CN === source.commonName;
        return named ? undefined : `its common name is not "${source.commonName}", the user that it stands for`;
    } catch {
        return "it lacks a readable tls.crt, tls.key or ca.crt";
    }
}

type SourceReader = Pick<Ports, "api">;

export type Reading = { credentials: Credentials; flaw?: undefined } | { credentials?: undefined; flaw: string };

export async function readSource({ api }: SourceReader, source: CertificateSource, side: Side): Promise<Reading> {
    const secret = await api.find("secrets", source.secretName);
    const { "tls.crt": cert = "", "tls.key": key = "", "ca.crt": ca = "" } = contentOf(secret);
    const credentials = { cert: joinPem(cert), key, ca: joinPem(ca) };
    const flaw = secret ? flawOf(credentials, source, side, api.now()) : `it does not exist in ${api.namespace}`;
    if (!flaw) return { credentials };
    const advice = source.issued ? "See its Certificate's status." : "Correct that Secret.";
    return { flaw: `${source.argument} gives the Secret ${source.secretName}, but ${flaw}. ${advice}` };
}

/** `externalCas` and the CAs of every sound source, with the flaws of the others. */
export async function readSources(
    reader: SourceReader,
    { server, clients, trustedClients }: Certificates,
    externalCas: ExternalCas = { server: "", client: "" },
): Promise<{ authorities: ExternalCas; grew: boolean; flaws: string[] }> {
    const [authorities, flaws] = [{ ...externalCas }, [] as string[]];
    for (const certificate of [server, ...clients]) {
        if (!certificate.source) continue;
        const side = certificate === server ? "server" : "client";
        const { credentials, flaw } = await readSource(reader, certificate.source, side);
        if (credentials) authorities[side] = joinPem(authorities[side], credentials.ca);
        else flaws.push(flaw);
    }
    if (trustedClients) {
        // The CA stays trusted once its Secret is gone, so that is no flaw.
        const content = contentOf(await reader.api.find("secrets", trustedClients.secretName));
        authorities.client = joinPem(authorities.client, ...trustedClients.keys.map((key) => content[key] ?? ""));
    }
    return {
        authorities,
        grew: authorities.server !== externalCas.server || authorities.client !== externalCas.client,
        flaws,
    };
}
