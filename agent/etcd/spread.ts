// A member whose peers run in other Kubernetes clusters. It can reach their peer ports and nothing else.
import { installed } from "../certificates/credentials";
import type { Site } from "../cluster/site";
import type { EtcdDescription } from "../description";
import { exchange } from "../http";
import { type Bootstrap, memberList } from "./config";

export interface ListedMember {
    name?: string;
    peerURLs: string[];
    clientURLs?: string[];
}

async function askForMembers(url: string): Promise<ListedMember[]> {
    const { protocol, hostname, port } = new URL(url);
    const host = hostname.replace(/^\[|\]$/g, "");
    const reply = await exchange({ ...installed("peer"), protocol, host, port, path: "/members", timeoutMs: 2000 });
    return JSON.parse(reply.body) as ListedMember[];
}

/** How an empty member starts, given what its peers list, or why it must wait. */
export function decideSpreadStart(
    ownUrl: string,
    isFounder: boolean,
    lists: ListedMember[][],
): Bootstrap["state"] | { wait: string } {
    const entries = lists.map((list) => list.find(({ peerURLs }) => peerURLs.includes(ownUrl)));
    // Only a member that was added to a running cluster has no name.
    if (entries.some((entry) => entry && !entry.name)) return "existing";
    const neverRan = entries.every((entry) => entry && !entry.clientURLs?.length);
    if (isFounder && neverRan) return "new";
    if (lists.length === 0) return { wait: "this member lost its data, and none of its peers answers" };
    return {
        wait: `this member lost its data. On a peer, run etcdctl member remove, then member add with --peer-urls=${ownUrl}`,
    };
}

export async function spreadBootstrap(
    site: Site,
    description: EtcdDescription,
    urls: Record<string, string>,
    isFounder: boolean,
): Promise<Bootstrap> {
    const others = Object.entries(urls).filter(([member]) => member !== site.pod);
    const answers = await Promise.allSettled(others.map(([, url]) => askForMembers(url)));
    const lists = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
    const state = decideSpreadStart(urls[site.pod] ?? "", isFounder, lists);
    if (typeof state !== "string") throw new Error(state.wait);
    // Every stack must arrive at the same token without talking to the others.
    return { state, members: memberList(site, description, Object.keys(urls)), token: site.cluster };
}
