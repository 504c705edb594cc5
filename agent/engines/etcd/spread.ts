// The start of a member whose peers run in other Kubernetes clusters. It can reach their peer ports and nothing else.
import type { EtcdSpec } from "../../contract/etcd";
import type { PodContext } from "../../core/pod-context";
import { installed } from "../../tls/credentials";
import { type Bootstrap, initialCluster } from "./config";

export interface ListedMember {
    name?: string;
    peerURLs: string[];
    clientURLs?: string[];
}

async function askForMembers({ network, disk }: PodContext, url: string): Promise<ListedMember[]> {
    const reply = await network.httpGet(new URL("/members", url).href, 2000, installed(disk, "peer"));
    return JSON.parse(reply.body) as ListedMember[];
}

/** How an empty member starts, given what its peers list, or why it must wait. */
export function decideSpreadStart(
    ownUrl: string,
    isInitialMember: boolean,
    lists: ListedMember[][],
): Bootstrap["state"] | { wait: string } {
    const entries = lists.map((list) => list.find(({ peerURLs }) => peerURLs.includes(ownUrl)));
    // Only a member that was added to a running cluster has no name.
    if (entries.some((entry) => entry && !entry.name)) return "existing";
    const neverRan = entries.every((entry) => entry && !entry.clientURLs?.length);
    if (isInitialMember && neverRan) return "new";
    if (lists.length === 0) return { wait: "this member lost its data, and none of its peers answers" };
    return {
        wait: `this member lost its data. On a peer, run etcdctl member remove, then member add with --peer-urls=${ownUrl}`,
    };
}

export async function spreadBootstrap(
    context: PodContext,
    spec: EtcdSpec,
    urls: Record<string, string>,
    isInitialMember: boolean,
): Promise<Bootstrap> {
    const others = Object.entries(urls).filter(([member]) => member !== context.pod);
    const answers = await Promise.allSettled(others.map(([, url]) => askForMembers(context, url)));
    const lists = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
    const state = decideSpreadStart(urls[context.pod] ?? "", isInitialMember, lists);
    if (typeof state !== "string") throw new Error(state.wait);
    // Every stack must arrive at the same token without talking to the others.
    return { state, members: initialCluster(context, spec, Object.keys(urls)), token: context.cluster };
}
