import type { Project } from "../../sandbox/project";
import { plainEtcd } from "../baselines/etcd";
import { PlainMysql } from "../baselines/mysql";
import { declarePlain } from "../baselines/plain";
import type { FirstWriteConfig } from "../programs/first-write";
import { type Measure, secondsOf, startProgram } from "../rig";
import { benchMysql } from "./mysql-failover";

async function untilFirstWrite(project: Project, config: FirstWriteConfig): Promise<number> {
    const client = startProgram("first-write.ts", config);
    await client.line();
    const start = Date.now();
    const [written] = await Promise.all([client.line(), project.up()]);
    return (Number(written) - start) / 1000;
}

export const etcdFirstWrite: Measure = async (rig) => {
    const [quorate, values] = await rig.compareApart(
        ({ namespace }, project) =>
            untilFirstWrite(project.component("EtcdCluster", "db", { namespace }), {
                namespace,
                service: "db-client",
                engine: "etcd",
                login: "db-client-tls",
            }),
        async (kubectl, project) => {
            const [plain, { namespace }] = [await plainEtcd(kubectl), kubectl];
            return untilFirstWrite(declarePlain(project, namespace, plain), {
                namespace,
                service: "plain-client",
                engine: "etcd",
                login: { "ca.crt": plain.tls.ca, "tls.crt": plain.tls.cert, "tls.key": plain.tls.key },
            });
        },
    );
    const baseline = { name: "plain StatefulSet", values };
    return [{ name: "etcd: pulumi up to the first write", unit: "s", quorate, baseline, target: { ratio: 1.35 } }];
};

/** The user is made only once three members serve. */
export const mysqlFirstWrite: Measure = async (rig) => {
    const [quorate, values] = await rig.compareApart(
        ({ namespace }, project) =>
            untilFirstWrite(project.component("MysqlCluster", "shop", { namespace, ...benchMysql }), {
                engine: "mysql",
                namespace,
                service: "shop-mysql-master",
                login: "shop-mysql-user-app",
            }),
        async (kubectl, project) => {
            const group = new PlainMysql(kubectl);
            declarePlain(project, kubectl.namespace, await group.manifests());
            return secondsOf(async () => {
                await project.up();
                await group.setUp();
                await group.on("plain-0", "CREATE DATABASE shop");
            });
        },
    );
    const baseline = { name: "group set up by script", values };
    return [
        { name: "MySQL: pulumi up to three members and a write", unit: "s", quorate, baseline, target: { ratio: 1 } },
    ];
};
