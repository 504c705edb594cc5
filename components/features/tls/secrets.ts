// The Secrets that hold certificates, and their names.
import type { CertificateKeys } from "../../../agent/contract/certificates";
import { checksum } from "../../lib/checksum";
import type { FilledSecret } from "../../model/layout";

export const standardKeys: CertificateKeys = { certificate: "tls.crt", key: "tls.key", authorities: "ca.crt" };

export const authoritySecretName = (cluster: string): string => `${cluster}-ca`;
export const tlsSecretName = (cluster: string, use: string): string => `${cluster}-${use}-tls`;

/** A user's name that is not valid in an object's name is simplified, and a checksum keeps the result unique. */
export function userSecretName(cluster: string, user: string): string {
    const plain = user
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, "-")
        .replace(/^-|-$/g, "");
    return [cluster, "user", plain, plain === user ? "" : checksum(user).slice(0, 8)].filter(Boolean).join("-");
}

/** The Secrets that every engine has. `issuable` says whether its users have certificates. */
export function commonSecrets(
    cluster: string,
    users: Record<string, { secretNamespaces?: string[] }> = {},
    issuable = false,
): FilledSecret[] {
    return [
        { name: authoritySecretName(cluster), copies: [] },
        { name: tlsSecretName(cluster, "agent"), copies: [] },
        { name: tlsSecretName(cluster, "server"), copies: [], issuable: true },
        ...Object.entries(users).map(([user, { secretNamespaces = [] }]) => ({
            name: userSecretName(cluster, user),
            copies: secretNamespaces,
            issuable,
        })),
    ];
}

/** Where cert-manager puts the certificate that the agent copies to `secretName`. */
export const issuedSecretName = (secretName: string): string => `${secretName}-issued`;
