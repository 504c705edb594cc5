import { IMAGES } from "../../sandbox";
import { etcdctl } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import { waitFor } from "../../sandbox/support/wait";
import { applyPlain, type Plain, plainCluster, plainHost, plainMembers } from "./plain";

/** Three static members with mutual TLS, under the StatefulSet's own rolling update. */
export function plainEtcd(kubectl: Kubectl): Promise<Plain> {
    const own = plainHost(kubectl, "$(POD)");
    const tlsFlags = (prefix: string): string[] =>
        ["cert-file=/tls/cert", "key-file=/tls/key", "trusted-ca-file=/tls/ca", "client-cert-auth"].map(
            (flag) => `--${prefix}${flag}`,
        );
    return plainCluster(kubectl, 2379, {
        image: IMAGES.etcd37,
        command: [
            ...["etcd", "--name=$(POD)", "--data-dir=/data/etcd", "--listen-metrics-urls=http://0.0.0.0:2381"],
            ...["--listen-peer-urls=https://0.0.0.0:2380", "--listen-client-urls=https://0.0.0.0:2379"],
            ...[`--advertise-client-urls=https://${own}:2379`, `--initial-advertise-peer-urls=https://${own}:2380`],
            `--initial-cluster=${plainMembers.map((member) => `${member}=https://${plainHost(kubectl, member)}:2380`).join(",")}`,
            ...[...tlsFlags(""), ...tlsFlags("peer-"), "--peer-skip-client-san-verification"],
        ],
        readinessProbe: { httpGet: { path: "/readyz", port: 2381 }, periodSeconds: 1 },
    });
}

export async function deployPlainEtcd(kubectl: Kubectl): Promise<EtcdWriterConfig & Pick<Plain, "tls">> {
    const plain = await plainEtcd(kubectl);
    await applyPlain(kubectl, plain);
    const [endpoint, { tls }] = [`https://plain-client.${kubectl.namespace}.svc:2379`, plain];
    // kube-proxy has the pods up to a second after they are ready.
    await waitFor("plain etcd's Service", 30, () => etcdctl(endpoint, tls, ["endpoint", "health"]).then(() => true));
    return { endpoint, tls };
}
