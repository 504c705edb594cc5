import { PlainMysql } from "../baselines/mysql";
import { plainMembers } from "../baselines/plain";
import { pulumiAlone, pulumiAloneName } from "../baselines/pulumi";
import type { Figure } from "../figures";
import { type Measure, secondsOf } from "../rig";
import { benchMysql } from "./mysql-failover";

export const mysqlRollingChange: Measure = async (rig) => {
    const values = await rig.apart(async (kubectl) => {
        const group = new PlainMysql(kubectl);
        await group.deploy();
        return rig.repeat(async () => {
            const { member: primary } = await group.awaitPrimary("plain-0");
            return secondsOf(async () => {
                for (const member of [...plainMembers.filter((each) => each !== primary), primary]) {
                    await kubectl.run(["delete", "pod", member]);
                    await group.join(member);
                }
            });
        });
    });
    const quorate = await rig.apart(async (kubectl, project) => {
        const restarted = (restart: string): Promise<string> =>
            project
                .component("MysqlCluster", "shop", {
                    namespace: kubectl.namespace,
                    ...benchMysql,
                    triggers: { restart },
                })
                .up();
        await restarted("first");
        return rig.repeat((run) => secondsOf(() => restarted(String(run))));
    });
    const baseline = { name: "three plain restarts and rejoins", values };
    return [{ name: "MySQL rolling change: duration", unit: "s", quorate, baseline, target: { ratio: 1.25 } }];
};

/** Updates that restart nothing. */
export const smallChanges: Measure = async (rig) => {
    const values = await rig.repeat(() => rig.apart(pulumiAlone));
    return rig.apart(async (kubectl, project) => {
        const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
        await kubectl.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "backups" }, spec });
        const [user, backup] = [
            { databases: ["shop"], maxConnections: 100 },
            { volumeClaimName: "backups", schedule: "0 0 1 1 *" },
        ];
        const args = { namespace: kubectl.namespace, ...benchMysql, users: { app: user }, backup };
        const deploy = (): Promise<string> => project.component("MysqlCluster", "shop", args).up();
        await deploy();
        await kubectl.run([
            "wait",
            "--for=jsonpath={.data.lastBackup}",
            "configmap/shop-mysql-state",
            "--timeout=180s",
        ]);
        const figure = async (what: string, change: (run: number) => unknown, ratio?: number): Promise<Figure> => ({
            name: `pulumi up that changes ${what}`,
            unit: "s",
            quorate: await rig.repeat((run) => (change(run), secondsOf(deploy))),
            baseline: { name: pulumiAloneName, values },
            target: ratio ? { ratio } : undefined,
        });
        return [
            await figure("nothing", () => undefined),
            await figure("only a user", () => user.maxConnections++, 1.5),
            await figure("only a backup schedule", (run) => (backup.schedule = `0 0 1 ${2 + (run % 11)} *`), 1.5),
        ];
    });
};
