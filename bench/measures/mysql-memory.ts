import { setTimeout as sleep } from "node:timers/promises";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { Members } from "../../sandbox/clients/members";
import type { NodeProgram } from "../../sandbox/node/program";
import { pidOf } from "../bystander";
import type { Figure } from "../figures";
import { anonymousMegabytes } from "../processes";
import type { LoadConfig } from "../programs/load-mysql";
import { type Measure, startProgram } from "../rig";
import { benchMysql } from "./mysql-failover";

const rebuildSeconds = 600;

async function startLoad(kubectl: Kubectl, load: Omit<LoadConfig, "login">): Promise<NodeProgram> {
    return startProgram("load-mysql.ts", { ...load, login: await kubectl.secret("db-mysql-user-app") });
}

/** The most memory that each process has during `work`, which the kernel cannot take back as it does cached files. */
async function peaksDuring(pids: number[], work: () => Promise<unknown>): Promise<number[]> {
    let peaks = pids.map(anonymousMegabytes);
    const sample = (): unknown =>
        (peaks = pids.map((pid, index) => Math.max(peaks[index] ?? 0, anonymousMegabytes(pid))));
    const timer = setInterval(sample, 25);
    await work().finally(() => clearInterval(timer));
    if (pids.some((pid) => anonymousMegabytes(pid) === 0)) throw new Error("A mysqld was killed.");
    return peaks;
}

/** Loads three times the limit, and then updates it and adds small rows, which cost the most to parse and certify. */
export const mysqlMemory: Measure = async (rig) => {
    const figures: Figure[] = [];
    for (const gibibytes of [1, 2]) {
        const limitMegabytes = (gibibytes * 2 ** 30) / 1e6;
        const peaks = await rig.apart(async (kubectl, project) => {
            const resources = { ...benchMysql.resources, limits: { memory: `${gibibytes}Gi` } };
            await project
                .component("MysqlCluster", "db", { ...benchMysql, namespace: kubectl.namespace, resources })
                .up();
            const members = await new Members(kubectl, "db-mysql").names();
            const pids = await Promise.all(members.map((member) => pidOf(kubectl, member, "mysql")));
            return peaksDuring(pids, async () => {
                await (await startLoad(kubectl, { kind: "large rows", transactions: (3 * limitMegabytes) / 8 })).line();
                await (await startLoad(kubectl, { kind: "update", transactions: 40 })).line();
                await (await startLoad(kubectl, { kind: "small rows", transactions: 40 })).line();
            });
        });
        figures.push({
            name: `MySQL bulk load at ${gibibytes}Gi: most memory of any member`,
            unit: "MB",
            quorate: [Math.max(...peaks)],
            baseline: { name: "The limit", values: [limitMegabytes] },
            target: { ratio: 0.8 },
        });
    }
    return figures;
};

/** A clone that is throttled to last ten minutes, while the group takes 8 MB every four seconds. */
export const mysqlRebuild: Measure = (rig) =>
    rig.apart(async (kubectl, project) => {
        const settings = { clone_max_data_bandwidth: 1, clone_max_concurrency: 1 };
        await project.component("MysqlCluster", "db", { ...benchMysql, namespace: kubectl.namespace, settings }).up();
        await (await startLoad(kubectl, { kind: "large rows", transactions: 80 })).line();
        const members = new Members(kubectl, "db-mysql");
        const [member = ""] = await members.followers();
        const writer = await startLoad(kubectl, { kind: "update", transactions: rebuildSeconds, pauseMs: 4000 });
        try {
            await members.loseVolumes(member);
            await members.says(member, /cloning/);
            const pids = [await pidOf(kubectl, member, "mysql")];
            const first = await peaksDuring(pids, () => sleep(60_000));
            const rest = await peaksDuring(pids, () => sleep((rebuildSeconds - 60) * 1000));
            await kubectl.exec(member, ["mysql", "-u", "quorate_agent"], "SET GLOBAL clone_max_data_bandwidth = 0");
            await members.whole(3, 900);
            const name = "MySQL rebuild of ten minutes under a writer: most memory";
            return [
                {
                    name,
                    unit: "MB",
                    quorate: rest,
                    baseline: { name: "Its first minute", values: first },
                    target: { ratio: 1.1 },
                },
            ];
        } finally {
            writer.dismiss();
            await writer.line();
        }
    });
