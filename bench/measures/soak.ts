// Ten times the data and the clients of the steady writes, for long enough to see what keeps growing.
import { statfsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { Members } from "../../sandbox/clients/members";
import { pidOf } from "../bystander";
import type { Figure } from "../figures";
import { levelOf } from "../level";
import { anonymousMegabytes } from "../processes";
import type { Measure } from "../rig";
import { clientOf } from "./etcd-changes";
import { benchMysql } from "./mysql-failover";
import { installSysbench, prepareSysbenchOn, puts } from "./steady-writes";

const scale = 10;
const secondsBetweenReadings = 2;

/** A volume of this class is a file system of its own, so its use counts deleted files that are still open. */
const className = "network";

interface Subject {
    title: string;
    engine: "etcd" | "mysql";
    cluster: string;
}

/** `load` returns its writes a second. */
async function soak(
    { title, engine, cluster }: Subject,
    kubectl: Kubectl,
    minutes: number,
    load: (seconds: number) => Promise<number>,
): Promise<Figure[]> {
    const names = await new Members(kubectl, cluster).names();
    const members = await Promise.all(
        names.map(async (name) => ({
            name,
            server: await pidOf(kubectl, name, engine),
            sidecar: await pidOf(kubectl, name, "agent"),
            disk: [] as number[],
            memory: [] as number[],
        })),
    );
    const read = (): void => {
        for (const { name, server, sidecar, disk, memory } of members) {
            // A restart would give back what had leaked.
            if ([server, sidecar].map(anonymousMegabytes).includes(0))
                throw new Error(`A container of ${name} ended during the soak.`);
            const { blocks, bfree, bsize } = statfsSync(`/proc/${server}/root/var/lib/${engine}`);
            disk.push(((blocks - bfree) * bsize) / 1e6);
            memory.push(anonymousMegabytes(sidecar));
        }
    };
    let loading = true;
    const keepReading = async (): Promise<void> => {
        for (; loading; await sleep(secondsBetweenReadings * 1000)) read();
    };
    const [rate] = await Promise.all([load(minutes * 60).finally(() => (loading = false)), keepReading()]);
    if (!(rate > 0)) throw new Error(`${title} took no writes during the soak.`);
    console.error(`${title} took ${Math.round(rate)} writes a second`);
    const figure = (what: string, key: "disk" | "memory"): Figure =>
        levelOf(
            `${title} soak of ${minutes} minutes: ${what}`,
            "MB",
            members.map((member) => member[key]),
        );
    return [figure("disk use", "disk"), figure("sidecar's memory", "memory")];
}

export const etcdSoak: Measure = (rig) =>
    rig.apart(async (kubectl, project) => {
        // The default keeps an hour of revisions, and so would rightly grow for the whole soak.
        const extraFlags = { "auto-compaction-retention": "1m" };
        const args = { namespace: kubectl.namespace, storage: { className }, extraFlags };
        await project.component("EtcdCluster", "db", args).up();
        const client = await clientOf(kubectl, "db");
        return soak({ title: "etcd", engine: "etcd", cluster: "db" }, kubectl, rig.soakMinutes, async (seconds) => {
            const { rate, failed } = await puts(client, { scale, warmUpSeconds: 0, seconds });
            console.error(`${failed} puts failed`);
            return rate;
        });
    });

export const mysqlSoak: Measure = async (rig) => {
    await installSysbench();
    return rig.apart(async (kubectl, project) => {
        // The binary logs must reach their cap in the first third, which is not judged. The memory is the default.
        const own = { storage: { className, size: "1Gi" }, binlogSpaceLimit: "64Mi", resources: undefined };
        const args = { ...benchMysql, ...own, namespace: kubectl.namespace };
        await project.component("MysqlCluster", "shop", args).up();
        const load = await prepareSysbenchOn(kubectl, project, scale);
        return soak({ title: "MySQL", engine: "mysql", cluster: "shop-mysql" }, kubectl, rig.soakMinutes, load);
    });
};
