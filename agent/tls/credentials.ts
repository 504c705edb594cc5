// A member's certificates: in their Secrets, and as files where the server reads them.
import { join } from "node:path";
import type { CertificateKeys, Certificates, CertificateSpec } from "../contract/certificates";
import { paths } from "../contract/paths";
import type { SecretContent } from "../core/kubernetes/secrets";
import type { Disk } from "../core/ports/disk";
import type { Credentials } from "../core/ports/network";

export type CertificateUse = "agent" | "server" | "peer";

/** The certificate and its key share a file, so that a server never reads one without the other. */
export const identityFile = (use: CertificateUse): string => join(paths.run, `${use}.pem`);

/** Agents and peers trust the cluster's own CAs alone. The server may trust others too. */
export const authoritiesFile = (use: CertificateUse): string =>
    join(paths.run, use === "server" ? "server-authorities.pem" : "authorities.pem");

export function memberCertificates({ agent, server, peer }: Certificates): [CertificateUse, CertificateSpec][] {
    const specs: [CertificateUse, CertificateSpec | undefined][] = [
        ["agent", agent],
        ["server", server],
        ["peer", peer],
    ];
    return specs.filter((entry): entry is [CertificateUse, CertificateSpec] => entry[1] !== undefined);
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
export function allAuthorities(read: (use: CertificateUse) => Credentials | undefined): string {
    return joinPem(read("server")?.ca ?? "", read("agent")?.ca ?? "");
}

export const installedAuthorities = (disk: Disk): string => allAuthorities((use) => installed(disk, use));

/** Writes the files. Returns whether any changed. */
export function install(disk: Disk, use: CertificateUse, { cert, key, ca }: Credentials): boolean {
    const trustChanged = use !== "peer" && disk.replace(authoritiesFile(use), ca);
    return disk.replace(identityFile(use), cert + key) || trustChanged;
}

export function installed(disk: Disk, use: CertificateUse): Credentials {
    const identity = disk.read(identityFile(use)) ?? "";
    return { cert: identity, key: identity, ca: disk.read(authoritiesFile(use)) ?? "" };
}
