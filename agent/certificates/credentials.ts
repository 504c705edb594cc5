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
export const authoritiesFile = join(paths.run, "authorities.pem");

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

/** Returns whether anything changed. The agent's own Secret decides what the member trusts. */
export function install(use: Use, { cert, key, ca }: Credentials): boolean {
    const trustChanged = use === "agent" && replaceFile(authoritiesFile, ca);
    return replaceFile(identityFile(use), cert + key) || trustChanged;
}

export function installed(use: Use): Credentials {
    const identity = readText(identityFile(use)) ?? "";
    return { cert: identity, key: identity, ca: readText(authoritiesFile) ?? "" };
}
