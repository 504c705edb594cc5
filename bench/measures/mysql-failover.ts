import { Members } from "../../sandbox/clients/members";
import { findPod, freezePod, killContainer, type Pod, thawPod } from "../../sandbox/faults";
import { Writer } from "../../sandbox/load/writer";
import { PlainMysql } from "../baselines/mysql";
import { plainMembers } from "../baselines/plain";
import { startBystander } from "../bystander";
import type { Figure } from "../figures";
import { type Measure, type Rig } from "../rig";
import { idleSidecars } from "./idle";

export const benchMysql = {
    resources: { requests: { cpu: "100m" }, limits: { memory: "1Gi" } },
    databases: ["shop"],
    users: { app: { databases: ["shop"] } },
};

type Fault = (pod: Pod, container: string) => void | Promise<void>;
const faults: Record<"killed" | "frozen", Fault> = { killed: killContainer, frozen: freezePod };

/** How long the group takes to name another primary, in seconds. */
function plainElections(rig: Rig): Promise<Record<"switchover" | keyof typeof faults, number[]>> {
    return rig.apart(async (kubectl) => {
        const group = new PlainMysql(kubectl);
        await group.deploy();
        let primary = "plain-0";
        const election = async (cause: (witness: string) => Promise<number>): Promise<number> => {
            const witness = plainMembers.find((member) => member !== primary) ?? "";
            const [elected, since] = await Promise.all([group.awaitPrimary(witness, primary), cause(witness)]);
            primary = elected.member;
            return (elected.at - since) / 1000;
        };
        const switchover = await rig.repeat(async () => {
            const successor = plainMembers.find((member) => member !== primary) ?? "";
            const uuid = await group.on(successor, "SELECT @@server_uuid");
            const timed = `SET @start = SYSDATE(6); DO group_replication_set_as_primary('${uuid}'); SELECT TIMESTAMPDIFF(MICROSECOND, @start, SYSDATE(6))`;
            const microseconds = Number(await group.on(primary, timed));
            primary = successor;
            return microseconds / 1e6;
        });
        const after = (fault: Fault): Promise<number[]> =>
            rig.repeat(async () => {
                const pod = await findPod(kubectl.namespace, primary);
                const seconds = await election(async () => (await fault(pod, "server"), Date.now()));
                thawPod(pod);
                await group.join(pod.name);
                return seconds;
            });
        return { switchover, killed: await after(faults.killed), frozen: await after(faults.frozen) };
    });
}

export const mysqlFailover: Measure = async (rig) => {
    const plain = await plainElections(rig);
    return rig.apart(async (kubectl, project) => {
        const members = new Members(kubectl, "shop-mysql");
        const deploy = (more: object): Promise<string> =>
            project.component("MysqlCluster", "shop", { namespace: kubectl.namespace, ...benchMysql, ...more }).up();
        await deploy({});
        // A Service with no endpoint refuses a pod at once, but a node only on its second try, a second later.
        const beside = await startBystander(kubectl);
        const idle = await idleSidecars("MySQL", members, beside);
        const binding = await kubectl.secret("shop-mysql-user-app");
        const gaps = (disrupt: (primary: Pod) => Promise<unknown> | void): Promise<number[]> =>
            rig.repeat(async () => {
                const primary = await findPod(kubectl.namespace, await members.leader());
                const { longestGapMs } = await rig.whileWriting(Writer.mysql(binding, { beside }), async (writer) => {
                    rig.note(`disrupting ${primary.name}`);
                    await disrupt(primary);
                    await writer.advances();
                });
                await members.leader(primary.name);
                thawPod(primary);
                await members.says(primary.name, /^replica$/);
                await members.whole();
                return longestGapMs / 1000;
            });
        const figure = (what: string, quorate: number[], values: number[], target: Figure["target"]): Figure => ({
            name: `MySQL write gap: ${what}`,
            unit: "s",
            quorate,
            baseline: { name: "the group's own election", values },
            target,
        });
        return [
            figure(
                "planned switchover",
                await gaps(({ name }) => deploy({ preferredPrimary: (Number(name.at(-1)) + 1) % 3 })),
                plain.switchover,
                { most: 0.7 },
            ),
            figure("primary's pod deleted", await gaps(({ name }) => members.delete(name)), plain.switchover, {
                most: 1.5,
            }),
            figure("primary killed", await gaps((pod) => faults.killed(pod, "mysql")), plain.killed, { ratio: 1.08 }),
            figure("primary frozen", await gaps((pod) => faults.frozen(pod, "mysql")), plain.frozen, { ratio: 1.08 }),
            ...idle,
        ];
    });
};
