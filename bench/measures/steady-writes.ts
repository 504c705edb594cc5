import { inNodeNetwork } from "../../sandbox";
import { type ClientTls, tlsIn } from "../../sandbox/clients/etcdctl";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import type { Project } from "../../sandbox/project";
import { runSteps } from "../../sandbox/support/progress";
import { run } from "../../sandbox/support/run";
import { systemPackageSteps } from "../../sandbox/tools/debian";
import { deployPlainEtcd } from "../baselines/etcd";
import { PlainMysql } from "../baselines/mysql";
import { plainHost } from "../baselines/plain";
import type { Figure } from "../figures";
import { type Measure, type Rig, startProgram, type Work } from "../rig";
import { clientOf } from "./etcd-changes";
import { benchMysql } from "./mysql-failover";

const [warmUpSeconds, seconds] = [5, 20];

async function compared(rig: Rig, name: string, own: Work<number>, plain: Work<number>): Promise<Figure[]> {
    const [quorate, values] = await rig.compareApart(own, plain);
    return [{ name, unit: "a second", quorate, baseline: { name: "plain", values }, target: { leastRatio: 0.97 } }];
}

async function puts(client: EtcdWriterConfig): Promise<number> {
    return Number(await startProgram("etcd-puts.ts", { ...client, warmUpSeconds, seconds }).line());
}

export const etcdWrites: Measure = (rig) =>
    compared(
        rig,
        "etcd steady puts",
        async (kubectl, project) => {
            await project.component("EtcdCluster", "db", { namespace: kubectl.namespace }).up();
            return puts(await clientOf(kubectl, "db"));
        },
        async (kubectl) => puts(await deployPlainEtcd(kubectl)),
    );

/** sysbench uses TLS only with a client certificate, which it looks for under these names. */
async function sysbench(
    project: Project,
    { ca, cert, key }: ClientTls,
    login: Record<string, string | undefined>,
): Promise<number> {
    const settings = Object.entries({
        "mysql-ssl": "on",
        "mysql-db": "shop",
        "table-size": 20_000,
        threads: 8,
        ...login,
    })
        .map(([name, value]) => `${name}=${value}\n`)
        .join("");
    project.files({ "cacert.pem": ca, "client-cert.pem": cert, "client-key.pem": key, "sysbench.cnf": settings });
    const command = (...action: string[]): Promise<string> =>
        run(inNodeNetwork(["sysbench", "--config-file=sysbench.cnf", "oltp_write_only", ...action]), {
            cwd: project.directory,
        });
    await command("prepare");
    await command(`--time=${warmUpSeconds}`, "run");
    return Number(/transactions: +\d+ +\(([\d.]+)/.exec(await command(`--time=${seconds}`, "run"))?.[1]);
}

export const mysqlWrites: Measure = async (rig) => {
    await runSteps(systemPackageSteps({ sysbench: "sysbench" }));
    return compared(
        rig,
        "MySQL steady transactions",
        async (kubectl, project) => {
            await project.component("MysqlCluster", "shop", { namespace: kubectl.namespace, ...benchMysql }).up();
            const { host, username, password } = await kubectl.secret("shop-mysql-user-app");
            const login = { "mysql-host": host, "mysql-user": username, "mysql-password": password };
            return sysbench(project, tlsIn(await kubectl.secret("shop-mysql-server-tls")), login);
        },
        async (kubectl, project) => {
            const group = new PlainMysql(kubectl);
            await group.deploy();
            await group.on("plain-0", "CREATE DATABASE shop");
            const host = plainHost(kubectl, "plain-0");
            const login = { "mysql-host": host, "mysql-user": "copier", "mysql-password": "copier" };
            return sysbench(project, (await kubectl.secret("plain")) as unknown as ClientTls, login);
        },
    );
};
