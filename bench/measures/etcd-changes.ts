import { etcdctl, tlsIn } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { Members } from "../../sandbox/clients/members";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import { Writer } from "../../sandbox/load/writer";
import { deployPlainEtcd } from "../baselines/etcd";
import { startBystander } from "../bystander";
import type { Figure } from "../figures";
import { type Measure, type Rig, secondsOf } from "../rig";
import { idleSidecars } from "./idle";

type Roll = Record<"seconds" | "elections" | "failedOnce" | "failedTwice", number>;

async function rolled(rig: Rig, client: EtcdWriterConfig, change: () => Promise<unknown>): Promise<Roll> {
    const term = async (): Promise<number> =>
        Number(
            /"raftTerm":(\d+)/.exec(
                await etcdctl(client.endpoint, client.tls, ["endpoint", "status", "-w", "json"]),
            )?.[1],
        );
    const before = await term();
    return { ...(await rig.whileWriting(Writer.etcd(client), change)), elections: (await term()) - before };
}

export async function clientOf(kubectl: Kubectl, cluster: string): Promise<EtcdWriterConfig> {
    return {
        endpoint: `https://${cluster}-client.${kubectl.namespace}.svc:2379`,
        tls: tlsIn(await kubectl.secret(`${cluster}-client-tls`)),
    };
}

export const etcdChanges: Measure = async (rig) => {
    const plain = await rig.apart(async (kubectl) => {
        const client = await deployPlainEtcd(kubectl);
        const settled = (): Promise<string> =>
            kubectl.run(["rollout", "status", "statefulset/plain", "--timeout=300s"]);
        const rolls = await rig.repeat(() =>
            rolled(rig, client, () => kubectl.run(["rollout", "restart", "statefulset/plain"]).then(settled)),
        );
        const restarts = await rig.repeat((run) =>
            secondsOf(() => kubectl.run(["delete", "pod", `plain-${run % 3}`, "--now"]).then(settled)),
        );
        return { rolls, restarts };
    });
    return rig.apart(async (kubectl, project) => {
        const members = new Members(kubectl, "db");
        const restarted = (restart: string): Promise<string> =>
            project.component("EtcdCluster", "db", { namespace: kubectl.namespace, triggers: { restart } }).up();
        await restarted("first");
        const client = await clientOf(kubectl, "db");
        const rolls = await rig.repeat((run) => rolled(rig, client, () => restarted(String(run))));
        const idle = await idleSidecars("etcd", members, await startBystander(kubectl));
        const losses = await rig.repeat((run) =>
            secondsOf(() => members.loseVolumes(`db-${run % 3}`).then(() => members.whole())),
        );
        const roll = (what: string, unit: string, key: keyof Roll, target?: Figure["target"]): Figure => ({
            name: `etcd rolling change: ${what}`,
            unit,
            quorate: rolls.map((result) => result[key]),
            baseline: { name: "plain StatefulSet", values: plain.rolls.map((result) => result[key]) },
            target,
        });
        return [
            roll("changes of leader", "", "elections", { most: 1 }),
            roll("failed writes with one retry", "", "failedTwice", { most: 0 }),
            roll("failed writes with no retry", "", "failedOnce", { ratio: 0.99 }),
            roll("duration, with Pulumi", "s", "seconds", { ratio: 2 }),
            {
                name: "etcd volume lost, until three voters",
                unit: "s",
                quorate: losses,
                baseline: { name: "plain pod restart, volume kept", values: plain.restarts },
                target: { most: 20 },
            },
            ...idle,
        ];
    });
};
