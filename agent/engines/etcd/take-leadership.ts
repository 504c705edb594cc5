import { type EtcdSpec, requiresCertificate } from "../../contract/etcd";
import type { ClusterCache } from "../../core/cluster-cache";
import { staysReady } from "../../core/kubernetes/pods";
import { installed } from "../../tls/credentials";
import type { AgentPasswords } from "./login";
import type { ConnectEtcd } from "./port";
import { clientUrl, connectToMember } from "./remote";

/** Asks the leader's etcd, and not its sidecar, to make this member the leader. `id` is this member's. */
export async function takeLeadership(
    cache: ClusterCache<EtcdSpec>,
    connect: ConnectEtcd,
    passwords: AgentPasswords,
    { from, id }: { from: string; id: string },
): Promise<void> {
    const { context, startedWith, self } = cache;
    // A member that has lost the API server would otherwise take the leadership back each time it had lost it.
    const pod = await context.api.find("pods", from);
    if (staysReady(pod)) return;
    const address = pod?.status?.podIP;
    if (!address) throw new Error(`the leader ${from} has no known address`);
    // A member lacks the CA of a supplied server certificate, so the server is verified only if a password may be sent.
    // The request itself holds no secret, and another cluster's etcd would reject the id.
    const leader = requiresCertificate(startedWith)
        ? connect(clientUrl("https", address), () => ({
              ...installed(context.disk, "agent"),
              rejectUnauthorized: false,
          }))
        : await connectToMember(context, startedWith, connect, address, passwords);
    await leader.call("Maintenance/MoveLeader", { id }).finally(() => leader.close());
    await context.recordEvent("LeaderReplaced", `${self} took the leadership from ${from}, whose pod is not ready.`);
}
