import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { createPrivateKey, generateKeyPairSync, type KeyObject, randomBytes, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import type { CertificateSpec } from "../contract/certificates";
import { TerminalError } from "../core/errors";
import type { KeyPair } from "../core/ports/pki";
import { backdatingMs } from "../tls/policy";

const authorityYears = 30;
const curves: Record<string, string> = { prime256v1: "P-256", secp384r1: "P-384", secp521r1: "P-521" };

interface Request {
    subject: x509.Name;
    publicKey: x509.PublicKey;
    notBefore: Date;
    notAfter: Date;
    extensions: x509.Extension[];
}

function algorithmOf(key: KeyObject): { name: string; hash: string; namedCurve?: string } {
    const namedCurve = curves[key.asymmetricKeyDetails?.namedCurve ?? ""];
    if (namedCurve) return { name: "ECDSA", hash: "SHA-256", namedCurve };
    if (key.asymmetricKeyType === "rsa") return { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
    throw new TerminalError(`The CA's key is of type ${key.asymmetricKeyType}. Use an RSA or ECDSA key.`);
}

function newKey(): { publicKey: x509.PublicKey; pem: string } {
    const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    return {
        publicKey: new x509.PublicKey(new Uint8Array(publicKey.export({ type: "spki", format: "der" }))),
        pem: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    };
}

async function sign(request: Request, keyPem: string, issuer: x509.X509Certificate | undefined): Promise<string> {
    const key = createPrivateKey(keyPem);
    const algorithm = algorithmOf(key);
    const der = key.export({ type: "pkcs8", format: "der" });
    const issuerKeyId = issuer?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
    const certificate = await x509.X509CertificateGenerator.create({
        ...request,
        serialNumber: `01${randomBytes(15).toString("hex")}`,
        issuer: issuer?.subjectName ?? request.subject,
        notAfter: issuer && issuer.notAfter < request.notAfter ? issuer.notAfter : request.notAfter,
        signingKey: await webcrypto.subtle.importKey("pkcs8", der, algorithm, false, ["sign"]),
        signingAlgorithm: algorithm,
        extensions: [
            ...request.extensions,
            ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
        ],
    });
    return `${certificate.toString("pem")}\n`;
}

const backdated = (now: Date): Date => new Date(now.getTime() - backdatingMs);

function nameOf(commonName: string, organization?: string): x509.Name {
    // Names are given as typed values, since the library would read escapes and a leading # in a plain string.
    const common = { CN: [{ utf8String: commonName }] };
    return new x509.Name(organization ? [{ O: [{ utf8String: organization }] }, common] : [common]);
}

export async function createAuthority(now = new Date()): Promise<KeyPair> {
    const { publicKey, pem } = newKey();
    const request = {
        // Each CA has its own name: old and new stand in one bundle during a rotation, and some clients pick by name.
        subject: nameOf(`Quorate CA ${randomBytes(4).toString("hex")}`),
        publicKey,
        notBefore: backdated(now),
        notAfter: new Date(now.getTime() + authorityYears * 365 * 86_400_000),
        extensions: [
            new x509.BasicConstraintsExtension(true, undefined, true),
            new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
            await x509.SubjectKeyIdentifierExtension.create(publicKey),
        ],
    };
    return { certificate: await sign(request, pem, undefined), key: pem };
}

export async function crossSign(certificate: string, by: KeyPair, now = new Date()): Promise<string> {
    const old = new x509.X509Certificate(by.certificate);
    if (old.notAfter < now || old.getExtension(x509.BasicConstraintsExtension)?.pathLength === 0) {
        throw new TerminalError(
            "The present CA has expired or has pathlen:0, so it cannot vouch for a new one. Change the CA with downtime: empty the cluster's CA Secret, then delete all its pods at once.",
        );
    }
    const { subjectName, publicKey, notAfter, extensions } = new x509.X509Certificate(certificate);
    const kept = extensions.filter((extension) => !(extension instanceof x509.AuthorityKeyIdentifierExtension));
    return sign(
        { subject: subjectName, publicKey, notBefore: backdated(now), notAfter, extensions: kept },
        by.key,
        old,
    );
}

export async function issue(spec: CertificateSpec, by: KeyPair, now = new Date()): Promise<KeyPair> {
    const { publicKey, pem } = newKey();
    const names = spec.hosts.map((value): x509.JsonGeneralName => ({ type: isIP(value) ? "ip" : "dns", value }));
    // A member also dials with its server certificate. A certificate that names no host is for a client only.
    const usages = [x509.ExtendedKeyUsage.clientAuth, ...(names.length > 0 ? [x509.ExtendedKeyUsage.serverAuth] : [])];
    const request = {
        subject: nameOf(spec.commonName, spec.organization),
        publicKey,
        notBefore: backdated(now),
        notAfter: new Date(now.getTime() + spec.lifetimeSeconds * 1000),
        extensions: [
            new x509.BasicConstraintsExtension(false, undefined, true),
            new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
            new x509.ExtendedKeyUsageExtension(usages),
            ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
        ],
    };
    return { certificate: await sign(request, by.key, new x509.X509Certificate(by.certificate)), key: pem };
}
