import { inNodeNetwork } from "../../sandbox";
import { type ClientTls, tlsIn } from "../../sandbox/clients/etcdctl";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import type { Project } from "../../sandbox/project";
import { run } from "../../sandbox/support/run";
import { installSystemPackages } from "../../sandbox/tools/debian";
import { deployPlainEtcd } from "../baselines/etcd";
import { PlainMysql } from "../baselines/mysql";
import { plainHost } from "../baselines/plain";
import type { Figure } from "../figures";
import { type Measure, type Rig, startProgram } from "../rig";
import { clientOf } from "./etcd-changes";
import { benchMysql } from "./mysql-failover";

const seconds = 10;

function figure(name: string, quorate: number[], values: number[]): Figure[] {
    return [{ name, unit: "a second", quorate, baseline: { name: "plain", values }, target: { leastRatio: 0.97 } }];
}

export const etcdWrites: Measure = async (rig) => {
    const puts = (client: EtcdWriterConfig): Promise<number[]> =>
        rig.repeat(async () => Number(await startProgram("etcd-puts.ts", { ...client, seconds }).line()));
    const plain = await rig.apart(async (kubectl) => puts(await deployPlainEtcd(kubectl)));
    return rig.apart(async (kubectl, project) => {
        await project.component("EtcdCluster", "db", { namespace: kubectl.namespace }).up();
        return figure("etcd steady puts", await puts(await clientOf(kubectl, "db")), plain);
    });
};

/** sysbench uses TLS only with a client certificate, which it looks for under these names. */
async function sysbench(
    rig: Rig,
    project: Project,
    { ca, cert, key }: ClientTls,
    login: Record<string, string | undefined>,
): Promise<number[]> {
    const options = {
        "mysql-ssl": "on",
        "mysql-db": "shop",
        "table-size": 20_000,
        threads: 8,
        time: seconds,
        ...login,
    };
    const settings = Object.entries(options)
        .map(([name, value]) => `${name}=${value}\n`)
        .join("");
    project.files({ "cacert.pem": ca, "client-cert.pem": cert, "client-key.pem": key, "sysbench.cnf": settings });
    const command = (action: string): Promise<string> =>
        run(inNodeNetwork(["sysbench", "--config-file=sysbench.cnf", "oltp_write_only", action]), {
            cwd: project.directory,
        });
    await command("prepare");
    await command("run");
    return rig.repeat(async () => Number(/transactions: +\d+ +\(([\d.]+)/.exec(await command("run"))?.[1]));
}

export const mysqlWrites: Measure = async (rig) => {
    await installSystemPackages({ sysbench: "sysbench" });
    const plain = await rig.apart(async (kubectl, project) => {
        const group = new PlainMysql(kubectl);
        await group.deploy();
        await group.on("plain-0", "CREATE DATABASE shop");
        const login = {
            "mysql-host": plainHost(kubectl, "plain-0"),
            "mysql-user": "copier",
            "mysql-password": "copier",
        };
        return sysbench(rig, project, (await kubectl.secret("plain")) as unknown as ClientTls, login);
    });
    return rig.apart(async (kubectl, project) => {
        await project.component("MysqlCluster", "shop", { namespace: kubectl.namespace, ...benchMysql }).up();
        const { host, username, password } = await kubectl.secret("shop-mysql-user-app");
        const login = { "mysql-host": host, "mysql-user": username, "mysql-password": password };
        const tls = tlsIn(await kubectl.secret("shop-mysql-server-tls"));
        return figure("MySQL steady transactions", await sysbench(rig, project, tls, login), plain);
    });
};
