// The leader's node loses power, and stays off for as long as the gap is measured.
import { setTimeout as sleep } from "node:timers/promises";
import { etcdctl } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { Members } from "../../sandbox/clients/members";
import { findPod, liftAllFaults, type Pod, powerOff } from "../../sandbox/faults";
import { Writer } from "../../sandbox/load/writer";
import { WORKERS } from "../../sandbox/node/addresses";
import { deployPlainEtcd } from "../baselines/etcd";
import { PlainMysql } from "../baselines/mysql";
import { plainHost, plainMembers } from "../baselines/plain";
import { startBystander } from "../bystander";
import type { Figure } from "../figures";
import type { WatchLeaderConfig } from "../programs/watch-leader";
import { type Measure, type Rig, startProgram, type Work } from "../rig";
import { clientOf } from "./etcd-changes";
import { benchMysql } from "./mysql-failover";

const scheduling = { requireSeparateNodes: true };

/** Long enough to show whether clients are still sent to the dead node after the election. */
const offSeconds = 20;

async function whileOff<T>({ node }: Pod, work: () => Promise<T>): Promise<T> {
    try {
        await powerOff(node);
        return await work();
    } finally {
        await liftAllFaults();
    }
}

function longestGap(rig: Rig, leader: Pod, writer: Promise<Writer>): Promise<number> {
    return writer.then(() =>
        whileOff(leader, async () => {
            rig.note(`${leader.node} is off`);
            return (await rig.whileWriting(writer, () => sleep(offSeconds * 1000))).longestGapMs / 1000;
        }),
    );
}

/** From the leader's last answer to the time that `elected` gives, in seconds. */
async function election(
    leader: Pod,
    port: number,
    elected: () => Promise<number | undefined>,
    witness?: WatchLeaderConfig["witness"],
): Promise<number> {
    const watch = startProgram("watch-leader.ts", { leader: { address: leader.addresses[0], port }, witness });
    await watch.line();
    return whileOff(leader, async () => {
        const lastAnswer = Number(await watch.line());
        return (((await elected()) ?? Number(await watch.line())) - lastAnswer) / 1000;
    });
}

const figure = (engine: string, name: string, [quorate, values]: [number[], number[]]): Figure[] => [
    {
        name: `${engine} write gap: leader's node powered off`,
        unit: "s",
        quorate,
        baseline: { name, values },
        target: { ratio: 1.15 },
    },
];

const plainEtcdElection: Work<number> = async (kubectl) => {
    const { tls } = await deployPlainEtcd(kubectl);
    const leads = async (member: string): Promise<boolean> => {
        const status = await etcdctl(`https://${plainHost(kubectl, member)}:2379`, tls, [
            "endpoint",
            "status",
            "-w",
            "json",
        ]);
        return /"member_id":(\d+)/.exec(status)?.[1] === /"leader":(\d+)/.exec(status)?.[1];
    };
    const index = (await Promise.all(plainMembers.map(leads))).indexOf(true);
    const [leader, other] = await plainPods(kubectl, index);
    return election(leader, 2381, () => Promise.resolve(undefined), { address: other.addresses[0] ?? "", tls });
};

/** The member at that index, and the next one. */
async function plainPods(kubectl: Kubectl, index: number): Promise<[Pod, Pod]> {
    const podAt = (at: number): Promise<Pod> => findPod(kubectl.namespace, plainMembers[at % 3] ?? "");
    return [await podAt(index), await podAt(index + 1)];
}

export const etcdNodeLoss: Measure = async (rig) => {
    const gap: Work<number> = async (kubectl, project) => {
        await project.component("EtcdCluster", "db", { namespace: kubectl.namespace, scheduling }).up();
        const leader = await findPod(kubectl.namespace, await new Members(kubectl, "db").leader());
        return longestGap(rig, leader, Writer.etcd(await clientOf(kubectl, "db"), { redial: true }));
    };
    return figure("etcd", "plain etcd's election", await rig.compareApart(gap, plainEtcdElection));
};

const plainMysqlElection: Work<number> = async (kubectl) => {
    const group = new PlainMysql(kubectl);
    await group.deploy();
    const [primary, other] = await plainPods(kubectl, 0);
    return election(primary, 3306, async () => (await group.awaitPrimary(other.name, primary.name)).at);
};

export const mysqlNodeLoss: Measure = async (rig) => {
    const gap: Work<number> = async (kubectl, project) => {
        const { namespace } = kubectl;
        await project.component("MysqlCluster", "shop", { namespace, ...benchMysql, scheduling }).up();
        const primary = await findPod(namespace, await new Members(kubectl, "shop-mysql").leader());
        const beside = await startBystander(
            kubectl,
            WORKERS.find((worker) => worker !== primary.node),
        );
        return longestGap(rig, primary, Writer.mysql(await kubectl.secret("shop-mysql-user-app"), { beside }));
    };
    return figure("MySQL", "the group's own election", await rig.compareApart(gap, plainMysqlElection));
};
