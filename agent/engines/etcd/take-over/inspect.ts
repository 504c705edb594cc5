// Gathers what the checks need to know of the old cluster. It only reads.
import { constants, verify, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { storedCredentials } from "../../../backup/members";
import type { EtcdSpec } from "../../../contract/etcd";
import { messageOf } from "../../../core/errors";
import type { PodContext } from "../../../core/pod-context";
import { minorOf } from "../../../core/versions";
import { leadsTo } from "../../../tls/sources";
import { hostOf } from "../config";
import { needsLogin } from "../login";
import type { Member } from "../port";
import type { Inspection, OldMember } from "./decide-checks";
import { isOld } from "./member-list";
import type { Connection, OldCluster, View } from "./old-cluster";
import { readClientTls } from "./secrets";

/** Hashing reads the whole database. */
const hashMs = 120_000;

/** Undefined if the credentials lack the role root, which the list of users needs. */
async function readAuth({ etcd }: View): Promise<boolean | undefined> {
    try {
        await etcd.call("Auth/UserList", {});
        return (await etcd.call("Auth/AuthStatus", {})).enabled;
    } catch (error) {
        if (needsLogin(error) || /permission denied|user name not found/.test(messageOf(error))) return undefined;
        // etcd 3.4 has no such call, and is refused for its version.
        if (messageOf(error).includes("unknown method")) return false;
        throw error;
    }
}

function signMethodOf(token = ""): string | undefined {
    const [header = "", , signature] = token.split(".");
    if (signature === undefined) return undefined;
    return (JSON.parse(Buffer.from(header, "base64url").toString()) as { alg?: string }).alg;
}

async function readClients(context: PodContext, spec: EtcdSpec): Promise<Inspection["clients"]> {
    const old = spec.takeOver && (await readClientTls(context.api, spec.takeOver));
    if (!old) return undefined;
    const server = await storedCredentials(context, spec.certificates.server);
    const served = new X509Certificate(server.cert);
    const hosts = spec.takeOver?.endpoints.map((url) => new URL(url).hostname.replace(/^\[|\]$/g, "")) ?? [];
    return {
        trustServer: leadsTo(server.cert, old.ca),
        areTrusted: old.cert !== undefined && leadsTo(old.cert, old.ca),
        knowName: hosts.some((host) => (isIP(host) ? served.checkIP(host) : served.checkHost(host))),
        knowMembers: served.checkHost(hostOf(context, spec, context.members(spec, 1)[0] ?? "")) !== undefined,
    };
}

/** Whether the key signed that JWT. */
export function isSignedBy(token: string, key: string): boolean {
    const [method = "", dot] = [signMethodOf(token), token.lastIndexOf(".")];
    const options = {
        key,
        dsaEncoding: "ieee-p1363" as const,
        ...(method.startsWith("PS") && { padding: constants.RSA_PKCS1_PSS_PADDING }),
    };
    const [signed, signature] = [Buffer.from(token.slice(0, dot)), Buffer.from(token.slice(dot + 1), "base64url")];
    return verify(method === "EdDSA" ? null : `sha${method.slice(2)}`, signed, options, signature);
}

/** With the v2 API off, etcd does not know the path. */
async function servesV2(context: PodContext, spec: EtcdSpec, { clientUrls }: Member): Promise<boolean> {
    const tls = spec.takeOver && (await readClientTls(context.api, spec.takeOver));
    const get = (url: string): Promise<{ status: number }> =>
        context.network.httpGet(
            `${url}/v2/keys`,
            2000,
            tls && { ca: tls.ca, cert: tls.cert ?? "", key: tls.key ?? "" },
        );
    const replies = await Promise.all(clientUrls.map((url) => get(url).catch(() => undefined)));
    return replies.some((reply) => reply?.status === 200 || reply?.status === 401);
}

async function inspectMember(
    context: PodContext,
    spec: EtcdSpec,
    { etcd, status }: Connection,
    entry: Member,
    revision: string,
): Promise<OldMember> {
    // A member that has yet to apply the revision, or has compacted it, has no hash to compare.
    const hash = await etcd.call("Maintenance/HashKV", { revision }, hashMs).catch(() => undefined);
    return {
        ...entry,
        status,
        hash,
        servesV2: minorOf(status.version) === "3.5" && (await servesV2(context, spec, entry)),
    };
}

export async function inspect(
    context: PodContext,
    spec: EtcdSpec,
    old: OldCluster,
    view: View,
    jwtKey: string | undefined,
): Promise<Inspection> {
    const { token } = view;
    const auth = await readAuth(view);
    const members: OldMember[] = [];
    // One after another, so that they share the connections to the endpoints.
    for (const entry of view.members) {
        const ask = async (): Promise<OldMember> =>
            inspectMember(context, spec, await old.member({ spec }, entry), entry, view.status.header.revision);
        const isAsked = isOld(entry) && !entry.isLearner;
        members.push(
            isAsked ? await ask().catch((error: unknown) => ({ ...entry, failure: messageOf(error) })) : entry,
        );
    }
    const signMethod = signMethodOf(token);
    const keyFits = token && jwtKey ? signMethod !== undefined && isSignedBy(token, jwtKey) : undefined;
    return { members, auth, signMethod, keyFits, clients: await readClients(context, spec) };
}
