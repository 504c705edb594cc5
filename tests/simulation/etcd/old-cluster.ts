// A plain etcd that the cluster takes over: its members, its peers' CA, and whom they can dial.
import { createAuthority } from "../../../agent/adapters/signing";
import type { TakeOverSpec } from "../../../agent/contract/take-over";
import type { Credentials } from "../../../agent/core/ports/network";
import { suppliedBy } from "../../support/certificates";
import type { OldCluster } from "../history";
import { Files } from "../model/files";
import { emptyLog } from "../model/log";
import { Member } from "../model/member";
import { namespace } from "../model/stack";
import type { World } from "../model/world";
import type { Config, Entry, Node, PeerPort, Raft } from "./raft";

export const oldService = `old.${namespace}.svc`;
export const oldPeerSecretName = "old-peer";

/** The agent parses this Secret, so its certificate is a real one. It outlasts the day on which histories begin. */
let oldPeerSecret: Promise<Record<string, string>> | undefined;
export const oldPeerCertificate = (): Promise<Record<string, string>> =>
    (oldPeerSecret ??= createAuthority().then((ca) =>
        suppliedBy(ca, [`*.peers.${namespace}.svc`], "old", 20 * 365 * 86_400),
    ));

export const takeOverSpec = ({ peerTls }: OldCluster): TakeOverSpec => ({
    endpoints: [`http://${oldService}:2379`],
    peerSecretName: peerTls ? oldPeerSecretName : undefined,
});

/** The fake CA's certificates name their subject in plain text, and the old CA's are real. */
const issuersIn = (pem = ""): ("old" | "own")[] => [
    ...(/-\nMII/.test(pem) ? ["old" as const] : []),
    ...(pem.includes("subject=") ? ["own" as const] : []),
];

export function peerPortOf(scheme: string, tls?: Pick<Credentials, "cert" | "ca">): PeerPort {
    return { scheme, shows: issuersIn(tls?.cert)[0], trusts: issuersIn(tls?.ca) };
}

/** `url` is the one that the caller has for the other, and by default the right one. */
export function canDial(from: PeerPort, to: PeerPort, url = to.scheme): boolean {
    if (url.split(":")[0] !== to.scheme) return false;
    return to.scheme === "http" || (from.trusts.includes(to.shows!) && to.trusts.includes(from.shows!));
}

export const oldPeerPort = ({ peerTls }: OldCluster): PeerPort =>
    peerTls ? { scheme: "https", shows: "old", trusts: ["old"] } : { scheme: "http", trusts: [] };

export function createOldMembers(world: World, raft: Raft, old: OldCluster): void {
    const entries = Array.from({ length: old.size }, (_, ordinal): Entry => {
        const name = `old-${ordinal}`;
        const peerUrl = `${oldPeerPort(old).scheme}://${name}.${oldService}:2380`;
        return { id: String(world.newId()), name, peerUrl, learner: false, published: true };
    });
    for (const { id, name } of entries) {
        const node = new Member(name, world.servers) as Node;
        const container = () => ({ starts: 0, startedAt: 0, notBefore: 0 });
        const containers = { server: container() };
        const template = { revision: "old", version: world.spec.version, broken: false };
        node.pod = {
            uid: name,
            address: `${name}.${oldService}`,
            template,
            files: new Files(),
            stage: "running",
            containers,
            failedProbes: 0,
        };
        raft.latest = { cluster: "old", id, index: 0, entries, removed: [], log: emptyLog };
        node.volume.create(world.servers.dataFile, { ...raft.latest });
        world.oldMembers.push(node);
    }
}

/** Restarts those that have stopped, and lets each dial the learners that do not run yet. */
export function runOldMembers(world: World, raft: Raft, old: OldCluster): void {
    const peerPort = oldPeerPort(old);
    for (const node of world.oldMembers as Node[]) {
        if (!node.data) continue;
        const { id, entries, removed } = node.data;
        if (
            !node.pod!.server &&
            !node.nodeLost &&
            !removed.includes(id) &&
            !/removed/.test(node.pod!.containers.server.lastExit?.message ?? "")
        ) {
            const config: Config = {
                dataFile: world.servers.dataFile,
                state: "existing",
                members: [],
                defragment: false,
                peerPort,
            };
            node.pod!.containers.server.lastExit = raft.start(node, config);
        }
        if (!node.pod!.server || world.oldCannotDial) continue;
        for (const url of entries.flatMap(({ peerUrl, moreUrls = [] }) => [peerUrl, ...moreUrls])) {
            const member = world.member(new URL(url).hostname.split(".")[0]!);
            const listener = member.pod?.agent?.peerListener;
            if (!listener || !world.inTouch(node, member)) continue;
            const port = peerPortOf(listener.credentials ? "https" : "http", listener.credentials);
            if (canDial(peerPort, port, url)) listener.tell({ "x-server-from": BigInt(id).toString(16) });
        }
    }
}
