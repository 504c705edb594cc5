// Reads the Secrets that `takeOver` names. A flaw is an error whose message names the argument and the fix.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { takeOverKeys, type TakeOverSpec } from "../../../contract/take-over";
import { contentOf, type SecretContent } from "../../../core/kubernetes/secrets";
import type { KubernetesApi } from "../../../core/ports/kubernetes";
import type { Credentials } from "../../../core/ports/network";
import { joinPem } from "../../../tls/credentials";
import { flawInDates } from "../../../tls/policy";
import type { Login } from "../login";

type Argument = Extract<keyof TakeOverSpec, `${string}SecretName`>;
type Part = keyof typeof takeOverKeys;

class GivenSecret {
    private constructor(
        private readonly api: KubernetesApi,
        private readonly subject: string,
        readonly content: SecretContent,
    ) {}

    /** Undefined if the argument is left out. */
    static async read(api: KubernetesApi, spec: TakeOverSpec, argument: Argument): Promise<GivenSecret | undefined> {
        const name = spec[argument];
        if (name === undefined) return undefined;
        const secret = await api.find("secrets", name);
        const subject = `takeOver.${argument} is "${name}"`;
        if (!secret) throw new Error(`${subject}, but ${api.namespace} has no such Secret. Create it there.`);
        return new GivenSecret(api, subject, contentOf(secret));
    }

    find(part: Part): string | undefined {
        return takeOverKeys[part].map((key) => this.content[key]).find(Boolean);
    }

    get(part: Part): string {
        return this.find(part) ?? this.refuse(`it has no key ${takeOverKeys[part].join(" or ")}`);
    }

    authorities(): string {
        return joinPem(this.get("authorities")) || this.refuse("its CA is not a PEM certificate");
    }

    identity(): Omit<Credentials, "ca"> & { parsed: X509Certificate } {
        const [cert, key] = [joinPem(this.get("certificate")), this.get("key")];
        const [parsed, privateKey] = this.parse(
            "certificate or key",
            () => [new X509Certificate(cert), createPrivateKey(key)] as const,
        );
        if (!parsed.checkPrivateKey(privateKey)) this.refuse("its key does not belong to its certificate");
        const untimely = flawInDates(parsed, this.api.now());
        return untimely ? this.refuse(`its certificate ${untimely}`) : { cert, key, parsed };
    }

    parse<T>(what: string, read: () => T): T {
        try {
            return read();
        } catch {
            return this.refuse(`its ${what} is not readable, unencrypted PEM`);
        }
    }

    refuse(flaw: string, fix = "Correct that Secret."): never {
        throw new Error(`${this.subject}, but ${flaw}. ${fix}`);
    }
}

/** The logins to try. `echo` and editors end a password with a line break, which etcd may or may not have been given. */
export async function readLogins(api: KubernetesApi, spec: TakeOverSpec): Promise<Login[]> {
    const secret = await GivenSecret.read(api, spec, "credentialsSecretName");
    if (!secret) return [];
    const [name, given] = [secret.content.username?.trim() || "root", secret.get("password")];
    return [...new Set([given.replace(/[\r\n]+$/, ""), given])].map((password) => ({ name, password }));
}

/** The certificate and key are absent where the old cluster asks for none. */
export type ClientTls = Pick<Credentials, "ca"> & Partial<Credentials>;

export async function readClientTls(api: KubernetesApi, spec: TakeOverSpec): Promise<ClientTls | undefined> {
    const secret = await GivenSecret.read(api, spec, "clientSecretName");
    if (!secret) return undefined;
    const { cert, key } = (secret.find("certificate") ?? secret.find("key")) ? secret.identity() : ({} as ClientTls);
    return { ca: secret.authorities(), cert, key };
}

/** The old peers' CA with its key. `trusted` has any roots above it too. */
export async function readPeerAuthority(
    api: KubernetesApi,
    spec: TakeOverSpec,
): Promise<{ certificate: string; key: string; trusted: string } | undefined> {
    const secret = await GivenSecret.read(api, spec, "peerCaSecretName");
    if (!secret) return undefined;
    const { cert, key, parsed } = secret.identity();
    if (!parsed.ca) secret.refuse("its certificate is not a CA's", "Give it as takeOver.peerSecretName instead.");
    return { certificate: cert, key, trusted: joinPem(cert, secret.find("authorities") ?? "") };
}

/** A certificate from the old peers' CA, which must be valid for `host`. */
export async function readPeerCertificate(
    api: KubernetesApi,
    spec: TakeOverSpec,
    host: string,
): Promise<(Credentials & { commonName: string }) | undefined> {
    const secret = await GivenSecret.read(api, spec, "peerSecretName");
    if (!secret) return undefined;
    const { cert, key, parsed } = secret.identity();
    if (!parsed.checkHost(host, { subject: "never" })) {
        const fix = `Have the old peers' CA issue one for ${host.replace(/^[^.]+/, "*")}, or give that CA as takeOver.peerCaSecretName.`;
        secret.refuse(`its certificate is not valid for ${host}`, fix);
    }
    return { cert, key, ca: secret.authorities(), commonName: String(parsed.toLegacyObject().subject.CN ?? "") };
}

/** `signMethod` is the usual one for a key of that kind. */
export async function readJwtKey(
    api: KubernetesApi,
    spec: TakeOverSpec,
): Promise<{ key: string; signMethod: string } | undefined> {
    const secret = await GivenSecret.read(api, spec, "jwtSecretName");
    if (!secret) return undefined;
    const values = Object.values(secret.content);
    const key = (values.length === 1 ? values[0] : undefined) ?? secret.get("jwtKey");
    const type = secret.parse("key", () => createPrivateKey(key).asymmetricKeyType);
    return { key, signMethod: type === "ec" ? "ES256" : type === "ed25519" ? "EdDSA" : "RS256" };
}
