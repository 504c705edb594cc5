// Connections to a member's etcd from another pod.
import { storedCredentials } from "../../backup/members";
import { etcdPorts, type EtcdSpec } from "../../contract/etcd";
import { bracketed } from "../../core/addresses";
import type { PodContext } from "../../core/pod-context";
import { clientScheme } from "./config";
import { type AgentPasswords, LoggedInClient } from "./login";
import type { ConnectEtcd, EtcdClient, EtcdTls } from "./port";

export const clientUrl = (scheme: string, address: string): string =>
    `${scheme}://${bracketed(address)}:${etcdPorts.client}`;

/** Shows the agent's certificate, and verifies the server's. */
export async function verifiedTls(context: PodContext, { certificates }: EtcdSpec): Promise<EtcdTls> {
    const {
        agent,
        server,
        clients: [client = agent],
    } = certificates;
    // A client's Secret has whichever CA vouches for the server.
    const [own, { ca }] = [await storedCredentials(context, agent), await storedCredentials(context, client)];
    return { ...own, ca, servername: server.source?.hosts[0] ?? "localhost" };
}

export async function connectToMember(
    context: PodContext,
    spec: EtcdSpec,
    connect: ConnectEtcd,
    address: string,
    passwords: AgentPasswords,
): Promise<EtcdClient> {
    const tls = spec.clientTls ? await verifiedTls(context, spec) : undefined;
    const url = clientUrl(clientScheme(spec), address);
    return new LoggedInClient(context, (token) => connect(url, () => tls, token), passwords);
}
