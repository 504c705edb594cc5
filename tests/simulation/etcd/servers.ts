// etcd's servers, which start from the configuration file that the init container wrote.
import { etcdContract, etcdPaths, etcdPorts } from "../../../agent/contract/etcd";
import { etcdEngine } from "../../../agent/engines/etcd";
import type { Servers, World } from "../model/world";
import { notSimulated } from "../ports/agent";
import { fakeEtcdClient, quotaBytes } from "./grpc";
import { type Config, isLearner, type Node, Raft } from "./raft";

const dataFileIn = (directory: string): string => `${directory}/member/wal/0.wal`;

function readConfig({ pod }: Node): Config {
    const config = JSON.parse(pod!.files.get(etcdPaths.config) as string);
    const members = (config["initial-cluster"] as string).split(",").map((each) => each.split("="));
    return {
        dataFile: dataFileIn(config["data-dir"]),
        state: config["initial-cluster-state"],
        members: members.map(([name, peerUrl]) => ({ name: name!, peerUrl: peerUrl! })),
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
        const listed = leader?.data!.entries.length ?? 0;
        return { serving: leader !== undefined, leader: leader === node, listed, defragmenting };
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
        start: (node: Node) => raft.start(node, readConfig(node)),
        isReady: (node: Node) => status(node).serving,
        httpGet({ data }: Node, url) {
            if (!url.endsWith(`:${etcdPorts.metrics}/metrics`)) notSimulated(world, url);
            return `etcd_server_proposals_committed_total ${data!.index}\n`;
        },
        replicate: (random) => raft.replicate(random),
        write: (node: Node, random) => raft.write(node, random),
        isUnaware: () => false,
        keepsMajority: (without) => raft.keepsMajority(without),
    };
}
