import { inNodeNetwork } from "../../sandbox";
import { type ClientTls, tlsIn } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import type { Project } from "../../sandbox/project";
import { runSteps } from "../../sandbox/support/progress";
import { run } from "../../sandbox/support/run";
import { systemPackageSteps } from "../../sandbox/tools/debian";
import { deployPlainEtcd } from "../baselines/etcd";
import { PlainMysql } from "../baselines/mysql";
import { plainHost } from "../baselines/plain";
import type { Figure } from "../figures";
import type { PutLoad, PutResult } from "../programs/etcd-puts";
import { type Measure, type Rig, startProgram, type Work } from "../rig";
import { clientOf } from "./etcd-changes";
import { benchMysql } from "./mysql-failover";

const [warmUpSeconds, seconds] = [5, 20];

async function compared(rig: Rig, name: string, own: Work<number>, plain: Work<number>): Promise<Figure[]> {
    const [quorate, values] = await rig.compareApart(own, plain);
    return [{ name, unit: "a second", quorate, baseline: { name: "plain", values }, target: { leastRatio: 0.97 } }];
}

export async function puts(client: EtcdWriterConfig, load: PutLoad): Promise<PutResult> {
    const printed = await startProgram("etcd-puts.ts", { ...client, ...load }).line();
    return JSON.parse(printed) as PutResult;
}

async function steadyPuts(client: EtcdWriterConfig): Promise<number> {
    const { rate, failed, firstFailure } = await puts(client, { scale: 1, warmUpSeconds, seconds });
    if (failed > 0) throw new Error(`${failed} steady puts to ${client.endpoint} failed, the first ${firstFailure}`);
    return rate;
}

export const etcdWrites: Measure = (rig) =>
    compared(
        rig,
        "etcd steady puts",
        async (kubectl, project) => {
            await project.component("EtcdCluster", "db", { namespace: kubectl.namespace }).up();
            return steadyPuts(await clientOf(kubectl, "db"));
        },
        async (kubectl) => steadyPuts(await deployPlainEtcd(kubectl)),
    );

export const installSysbench = (): Promise<void> => runSteps(systemPackageSteps({ sysbench: "sysbench" }));

/** Writes for that many seconds, and returns the transactions a second. */
type Sysbench = (seconds: number) => Promise<number>;

/** Fills the table. `scale` multiplies the rows and the threads. */
async function prepareSysbench(
    project: Project,
    { ca, cert, key }: ClientTls,
    login: Record<string, string | undefined>,
    scale = 1,
): Promise<Sysbench> {
    const settings = Object.entries({
        "mysql-ssl": "on",
        "mysql-db": "shop",
        "table-size": 20_000 * scale,
        threads: 8 * scale,
        ...login,
    })
        .map(([name, value]) => `${name}=${value}\n`)
        .join("");
    // sysbench uses TLS only with a client certificate, which it looks for under these names.
    project.files({ "cacert.pem": ca, "client-cert.pem": cert, "client-key.pem": key, "sysbench.cnf": settings });
    const command = (...action: string[]): Promise<string> =>
        run(inNodeNetwork(["sysbench", "--config-file=sysbench.cnf", "oltp_write_only", ...action]), {
            cwd: project.directory,
        });
    await command("prepare");
    return async (time) => Number(/transactions: +\d+ +\(([\d.]+)/.exec(await command(`--time=${time}`, "run"))?.[1]);
}

/** Through the write Service of the MysqlCluster `shop`. */
export async function prepareSysbenchOn(kubectl: Kubectl, project: Project, scale?: number): Promise<Sysbench> {
    const { host, username, password } = await kubectl.secret("shop-mysql-user-app");
    const login = { "mysql-host": host, "mysql-user": username, "mysql-password": password };
    return prepareSysbench(project, tlsIn(await kubectl.secret("shop-mysql-server-tls")), login, scale);
}

async function steadyTransactions(sysbench: Sysbench): Promise<number> {
    await sysbench(warmUpSeconds);
    return sysbench(seconds);
}

const transactionsWith =
    (more: object): Work<number> =>
    async (kubectl, project) => {
        await project.component("MysqlCluster", "shop", { namespace: kubectl.namespace, ...benchMysql, ...more }).up();
        return steadyTransactions(await prepareSysbenchOn(kubectl, project));
    };

export const proxyWrites: Measure = async (rig) => {
    await installSysbench();
    const [quorate, values] = await rig.compareApart(transactionsWith({ proxy: {} }), transactionsWith({}));
    const [name, baseline] = ["MySQL steady transactions through the proxy", { name: "direct", values }];
    return [{ name, unit: "a second", quorate, baseline, target: { leastRatio: 0.9 } }];
};

export const mysqlWrites: Measure = async (rig) => {
    await installSysbench();
    return compared(rig, "MySQL steady transactions", transactionsWith({}), async (kubectl, project) => {
        const group = new PlainMysql(kubectl);
        await group.deploy();
        await group.on("plain-0", "CREATE DATABASE shop");
        const host = plainHost(kubectl, "plain-0");
        const login = { "mysql-host": host, "mysql-user": "copier", "mysql-password": "copier" };
        const tls = (await kubectl.secret("plain")) as unknown as ClientTls;
        return steadyTransactions(await prepareSysbench(project, tls, login));
    });
};
