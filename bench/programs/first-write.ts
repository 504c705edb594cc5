// Runs in the node's network. It prints a line when it has started, and the time of the first write that etcd takes.
import type { Secret, Service } from "kubernetes-types/core/v1";
import { EtcdClient } from "../../agent/etcd/client";
import { contentOf } from "../../agent/kubernetes/secrets";
import { type ClientTls, tlsIn } from "../../sandbox/clients/etcdctl";
import { Api } from "../../sandbox/node/inside/api";
import { adminCredentials } from "../../sandbox/node/inside/credentials";
import { programConfig } from "../../sandbox/node/program";

export interface FirstWriteConfig {
    namespace: string;
    service: string;
    /** The credentials, or the Secret that will hold them. */
    tls: ClientTls | string;
}

const { namespace, service, tls } = programConfig<FirstWriteConfig>();
const api = new Api(adminCredentials());
const get = async <T>(path: string): Promise<T> =>
    JSON.parse(await api.get(`/api/v1/namespaces/${namespace}/${path}`)) as T;

/** By the Service's address, since DNS would remember for 30 s that its name did not exist. */
async function write(): Promise<void> {
    const { spec } = await get<Service>(`services/${service}`);
    const credentials = typeof tls === "string" ? tlsIn(contentOf(await get<Secret>(`secrets/${tls}`))) : tls;
    const etcd = new EtcdClient(`https://${spec?.clusterIP}:2379`, () => ({ ...credentials, servername: "localhost" }));
    await etcd.call("KV/Put", { key: Buffer.from("first"), value: Buffer.from("x") }, 200).finally(() => etcd.close());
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
