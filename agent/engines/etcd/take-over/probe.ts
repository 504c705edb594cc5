// A new member's part in the checks, from its init container: it dials the old members, and notes which dial it.
import { etcdPorts, type EtcdSpec } from "../../../contract/etcd";
import { messageOf } from "../../../core/errors";
import { PeerCall } from "../../../core/peers";
import { type PodContext, specOf } from "../../../core/pod-context";
import type { Credentials, PeerRoute } from "../../../core/ports/network";
import type { OldCluster } from "./old-cluster";
import { oldPeerCredentials } from "./peer-files";

/** Begins to listen on the peer port, and returns why the pod cannot reach the old cluster. */
export const dialOldCall = new PeerCall<{ peerUrls: string[]; peerTls: boolean }, string[]>("dialOldCluster");
export const callersCall = new PeerCall<void, string[]>("oldCallers");

async function dial({ network, pod }: PodContext, url: string, credentials?: Credentials): Promise<string[]> {
    try {
        const { status } = await network.httpGet(new URL("/version", url).href, 3000, credentials);
        if (status !== 200) throw new Error(`it answers with status ${status}`);
        return [];
    } catch (error) {
        const tls = credentials ? ", and that the old peers accept the new member's certificate" : "";
        return [
            `${pod} cannot reach the peer URL ${url} (${messageOf(error)}). Check the network policies on both sides${tls}.`,
        ];
    }
}

export function probeRoutes(context: PodContext, old: OldCluster): PeerRoute[] {
    const callers = new Set<string>();
    let stopListening: (() => Promise<void>) | undefined;

    async function dialOld(peerUrls: string[], peerTls: boolean): Promise<string[]> {
        const spec = specOf<EtcdSpec>(await context.statefulSet());
        const credentials = peerTls ? await oldPeerCredentials(context, spec) : undefined;
        await stopListening?.();
        callers.clear();
        stopListening = context.network.turnAway(etcdPorts.peer, credentials, (headers) =>
            callers.add(String(headers["x-server-from"])),
        );
        const asClient = old.view({ spec }).then(
            () => [],
            (error: unknown) => [
                `${context.pod} cannot use takeOver.endpoints (${messageOf(error)}). Check the network policies on both sides.`,
            ],
        );
        const failures = await Promise.all([asClient, ...peerUrls.map((url) => dial(context, url, credentials))]);
        return failures.flat();
    }

    return [
        dialOldCall.route(({ peerUrls, peerTls }) =>
            dialOld(peerUrls, peerTls).catch((error: unknown) => [messageOf(error)]),
        ),
        callersCall.route(() => Promise.resolve([...callers])),
    ];
}
