// etcd's servers, which start from the configuration file that the init container wrote.
import { etcdContract, etcdPaths, etcdPorts } from "../../../agent/contract/etcd";
import { etcdEngine } from "../../../agent/engines/etcd";
import { checkUnderstood } from "../invariants/take-over";
import type { Servers, World } from "../model/world";
import { notSimulated } from "../ports/agent";
import { fakeEtcdClient, quotaBytes } from "./grpc";
import { canDial, createOldMembers, peerPortOf, runOldMembers } from "./old-cluster";
import { type Config, isLearner, type Node, Raft } from "./raft";

const dataFileIn = (directory: string): string => `${directory}/member/wal/0.wal`;

function readConfig({ pod }: Node): Config {
    const config = JSON.parse(pod!.files.get(etcdPaths.config) as string);
    const members = (config["initial-cluster"] as string).split(",").map((each) => each.split("="));
    const { "cert-file": cert, "trusted-ca-file": ca } = config["peer-transport-security"] ?? {};
    const read = (path: string) => (pod!.files.get(path) ?? "") as string;
    return {
        peerPort: peerPortOf(config["listen-peer-urls"].split(":")[0], { cert: read(cert), ca: read(ca) }),
        dataFile: dataFileIn(config["data-dir"]),
        state: config["initial-cluster-state"],
        members: members.map(([name, peerUrl]) => ({ name: name!.replace("old/", ""), peerUrl: peerUrl! })),
        token: config["initial-cluster-token"],
        force: config["force-new-cluster"],
        defragment: config["bootstrap-defrag-threshold-megabytes"] > 0,
    };
}

export function etcdServers(world: World): Servers {
    const raft = new Raft(world);

    function status(node: Node) {
        const { answers, defragmenting } = node.pod?.server ?? {};
        const leader = answers && !defragmenting && !isLearner(node) ? raft.leaderOf(node) : undefined;
        const listed = leader?.data!.entries.filter(({ name }) => !name.startsWith("old-")).length ?? 0;
        return { serving: leader !== undefined, leader: leader === node, listed, defragmenting };
    }

    /** The model lets any two servers talk, so those that could not in truth are a failure. One way will do for Raft. */
    function checkPeers(node: Node): void {
        const urlOf = ({ data }: Node) => raft.latest?.entries.find(({ id }) => id === data!.id)?.peerUrl;
        for (const other of world.nodes as Node[]) {
            if (!other.pod?.server || !urlOf(node) || !urlOf(other) || other === node) continue;
            const [own, theirs] = [node.pod!.server!.peerPort, other.pod.server.peerPort];
            checkUnderstood(node, other, canDial(own, theirs, urlOf(other)) || canDial(theirs, own, urlOf(node)));
        }
    }

    return {
        name: "etcd",
        versions: ["3.6", "3.7"],
        spec: { clientTls: true, config: { "quota-backend-bytes": quotaBytes } },
        volumePath: etcdContract.volumePath,
        dataFile: dataFileIn(`${etcdContract.volumePath}/data`),
        gracePeriodSeconds: 45,
        engineFor: (agent) => etcdEngine((url) => fakeEtcdClient(agent, raft, url)),
        holdsData: ({ data }) => data !== undefined,
        status,
        start(node: Node) {
            const exit = raft.start(node, readConfig(node));
            if (!exit && world.old) checkPeers(node);
            return exit;
        },
        isReady: (node: Node) => status(node).serving,
        httpGet(node: Node, url) {
            if (!url.endsWith(`:${etcdPorts.metrics}/metrics`)) notSimulated(world, url);
            const peers = world.old ? raft.connectedTo(node).filter((id) => /^\d+$/.test(id)) : [];
            const active = peers.map(
                (id) => `etcd_network_active_peers{Local="0",Remote="${BigInt(id).toString(16)}"} 1\n`,
            );
            return `etcd_server_proposals_committed_total ${node.data!.index}\n${active.join("")}`;
        },
        startOldCluster: () => createOldMembers(world, raft, world.old!),
        reachesOldPeer(member, url, credentials) {
            const old = world.member(new URL(url).hostname.split(".")[0]!) as Node;
            const server = old.pod!.server;
            return (
                server !== undefined &&
                world.inTouch(member, old) &&
                canDial(peerPortOf("", credentials), server.peerPort, url)
            );
        },
        memberList: () => raft.latest?.entries ?? [],
        removeByHook({ name }) {
            const leader = (world.nodes as Node[]).find((node) => raft.leads(node));
            const entry = leader?.data!.entries.find((each) => each.name === name);
            if (entry) raft.remove(leader!, entry);
        },
        replicate(random) {
            world.oldCouldDial ||= !world.oldCannotDial;
            if (world.old) runOldMembers(world, raft, world.old);
            raft.replicate(random);
        },
        write: (node: Node, random) => raft.write(node, random),
        isUnaware: () => false,
        keepsMajority: (without) => raft.keepsMajority(without),
    };
}
