// Reads the source's account and CA from the user's Secrets.
import { X509Certificate } from "node:crypto";
import type { SourceSpec } from "../../../contract/replication";
import { TerminalError } from "../../../core/errors";
import { contentOf } from "../../../core/kubernetes/secrets";
import type { PodContext } from "../../../core/pod-context";
import { splitPem } from "../../../tls/credentials";
import type { Login } from "../port";

/** mysqld cuts a replication password off after this, and the source then denies access. */
const mostPasswordBytes = 32;

/** A Secret that was made from a file has that file's byte order mark and last line end. mysqld ends its ca.pem with a NUL. */
const withoutFraming = (text: string): string => text.replace(/^\ufeff|[\r\n]+\0?$/g, "");

function isCertificate(pem: string): boolean {
    try {
        return Boolean(new X509Certificate(pem));
    } catch {
        return false;
    }
}

export async function readSourceLogin(
    { api, namespace }: Pick<PodContext, "api" | "namespace">,
    { host, port, ...secrets }: SourceSpec,
): Promise<Login> {
    const refuse = (argument: keyof typeof secrets, flaw: string): TerminalError =>
        new TerminalError(`replicateFrom.${argument} is "${secrets[argument]}", but ${flaw}.`);
    const read = async (argument: keyof typeof secrets, keys: string[]): Promise<string[]> => {
        const secret = await api.find("secrets", secrets[argument] ?? "");
        if (!secret)
            throw refuse(argument, `no such Secret exists in ${namespace}. Create it with ${keys.join(" and ")}`);
        const content = contentOf(secret);
        const values = keys.map((key) => withoutFraming(content[key] ?? ""));
        const [missing, has] = [keys[values.indexOf("")], Object.keys(content).join(", ") || "no key"];
        if (missing) throw refuse(argument, `its key ${missing} is missing or empty. It has ${has}. Add ${missing}`);
        if (values.some((value) => value.includes("\0"))) throw refuse(argument, "it holds UTF-16. Save it as UTF-8");
        return values;
    };

    const [user = "", password = ""] = await read("credentialsSecretName", ["username", "password"]);
    if (Buffer.byteLength(password) > mostPasswordBytes) {
        const flaw = `its password is over ${mostPasswordBytes} bytes, which MySQL's replication cannot use. Give the account a shorter one`;
        throw refuse("credentialsSecretName", flaw);
    }
    const login = { host, port, user: user.trim(), password };
    if (secrets.caSecretName === undefined) return { ...login, mayLackTls: true };
    const [bundle = ""] = await read("caSecretName", ["ca.crt"]);
    const certificates = splitPem(bundle.replace(/\r\n?/g, "\n"));
    if (certificates.length === 0 || !certificates.every(isCertificate))
        throw refuse("caSecretName", "its ca.crt is no certificate in PEM. Put the source's CA there");
    return { ...login, ca: certificates.join("\n") };
}
