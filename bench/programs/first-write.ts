// Runs in the control plane's network. It prints a line when it has started, and the time of the first write that the Service takes.
import type { Secret, Service } from "kubernetes-types/core/v1";
import { createConnection } from "mysql2/promise";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import { contentOf } from "../../agent/core/kubernetes/secrets";
import { tlsIn } from "../../sandbox/clients/etcdctl";
import { Api } from "../../sandbox/node/inside/api";
import { adminCredentials } from "../../sandbox/node/inside/credentials";
import { controlPlaneAddress } from "../../sandbox/node/network";
import { programConfig } from "../../sandbox/node/program-config";

export interface FirstWriteConfig {
    engine: "etcd" | "mysql";
    namespace: string;
    service: string;
    /** The credentials, or the Secret that will hold them. */
    login: Record<string, string> | string;
}

const { engine, namespace, service, login } = programConfig<FirstWriteConfig>();
const api = new Api(controlPlaneAddress(), adminCredentials());
const get = async <T>(path: string): Promise<T> =>
    JSON.parse(await api.get(`/api/v1/namespaces/${namespace}/${path}`)) as T;

const writes = {
    async etcd(host: string, secret: Record<string, string>): Promise<void> {
        const etcd = connectEtcd(`https://${host}:2379`, () => ({ ...tlsIn(secret), servername: "localhost" }));
        await etcd
            .call("KV/Put", { key: Buffer.from("first"), value: Buffer.from("x") }, 200)
            .finally(() => etcd.close());
    },
    async mysql(
        host: string,
        { username: user, password, database, "ca.crt": ca }: Record<string, string>,
    ): Promise<void> {
        if (!user) throw new Error("the user's Secret is still empty");
        const connection = await createConnection({
            host,
            user,
            password,
            database,
            ssl: { ca },
            connectTimeout: 1000,
        });
        await connection
            .query("CREATE TABLE IF NOT EXISTS first (id INT PRIMARY KEY)")
            .finally(() => connection.destroy());
    },
};

/** By the Service's address, since DNS would remember for 30 s that its name did not exist. */
async function write(): Promise<void> {
    const { spec } = await get<Service>(`services/${service}`);
    const secret = typeof login === "string" ? contentOf(await get<Secret>(`secrets/${login}`)) : login;
    await writes[engine](spec?.clusterIP ?? "", secret);
}

console.log("started");
// Attempts overlap, so that one that hangs does not delay the figure.
setInterval(
    () =>
        void write().then(
            () => process.stdout.write(`${Date.now()}\n`, () => process.exit(0)),
            () => undefined,
        ),
    100,
);
setTimeout(() => process.exit(1), 300_000);
