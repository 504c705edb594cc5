import { join } from "node:path";
import { type CertificateKeys, type CertificatePlan, type Certificates, paths } from "../description";
import { readText, replaceFile } from "../files";
import type { SecretContent } from "../kubernetes/secrets";

/** PEM texts, under the names that `node:tls` gives them. */
export interface Credentials {
    cert: string;
    key: string;
    ca: string;
}

export type Use = "agent" | "server" | "peer";

/** The certificate and its key share a file, so that a server never reads one without the other. */
export const identityFile = (use: Use): string => join(paths.run, `${use}.pem`);

/** Agents and peers trust the cluster's own CAs alone. The server may trust others too. */
export const authoritiesFile = (use: Use): string =>
    join(paths.run, use === "server" ? "server-authorities.pem" : "authorities.pem");

export function memberPlans({ agent, server, peer }: Certificates): [Use, CertificatePlan][] {
    const plans: [Use, CertificatePlan | undefined][] = [
        ["agent", agent],
        ["server", server],
        ["peer", peer],
    ];
    return plans.filter((entry): entry is [Use, CertificatePlan] => entry[1] !== undefined);
}

export function credentialsIn(content: SecretContent, keys: CertificateKeys): Credentials | undefined {
    const [cert, key, ca] = [content[keys.certificate], content[keys.key], content[keys.authorities]];
    return cert && key && ca ? { cert, key, ca } : undefined;
}

export function splitPem(bundle: string): string[] {
    return bundle.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)?.map((pem) => `${pem}\n`) ?? [];
}

/** Each certificate of the bundles once, in the order given. */
export const joinPem = (...bundles: string[]): string => [...new Set(bundles.flatMap(splitPem))].join("");

/** Every CA that a member trusts for any purpose. */
export function allTrusted(read: (use: Use) => Credentials | undefined = installed): string {
    return joinPem(read("server")?.ca ?? "", read("agent")?.ca ?? "");
}

/** Returns whether anything changed. */
export function install(use: Use, { cert, key, ca }: Credentials): boolean {
    const trustChanged = use !== "peer" && replaceFile(authoritiesFile(use), ca);
    return replaceFile(identityFile(use), cert + key) || trustChanged;
}

export function installed(use: Use): Credentials {
    const identity = readText(identityFile(use)) ?? "";
    return { cert: identity, key: identity, ca: readText(authoritiesFile(use)) ?? "" };
}
