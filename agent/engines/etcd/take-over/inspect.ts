// Gathers what the checks need to know of the old cluster. It only reads.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { storedCredentials } from "../../../backup/members";
import type { EtcdSpec } from "../../../contract/etcd";
import { messageOf } from "../../../core/errors";
import type { PodContext } from "../../../core/pod-context";
import { leadsTo } from "../../../tls/sources";
import { needsLogin } from "../login";
import type { Inspection, OldMember } from "./decide-checks";
import { isOld } from "./member-list";
import type { OldCluster, View } from "./old-cluster";
import { readClientTls } from "./secrets";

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
    };
}

export async function inspect(context: PodContext, spec: EtcdSpec, old: OldCluster, view: View): Promise<Inspection> {
    const auth = await readAuth(view);
    const members: OldMember[] = [];
    // One after another, so that they share the connections to the endpoints.
    for (const entry of view.members) {
        const answer = isOld(entry) && !entry.isLearner ? old.member({ spec }, entry) : Promise.resolve(undefined);
        members.push(
            await answer.then(
                (connection) => ({ ...entry, status: connection?.status }),
                (error: unknown) => ({ ...entry, failure: messageOf(error) }),
            ),
        );
    }
    return { members, auth, signMethod: signMethodOf(view.token), clients: await readClients(context, spec) };
}
