import * as pulumi from "@pulumi/pulumi";
import { type DiscoveryPlan, ports } from "../../agent/description";
import { standardKeys, tlsSecretName } from "../cluster/certificates";
import { EtcdCluster } from "../etcd-cluster";
import type { MysqlClusterArgs, MysqlDiscovery } from "./args";
import { selectorLabels } from "./labels";
import { isDiscoveryOn } from "./rules";

const etcdName = (name: string): string => `${name}-discovery`;

export function discoveryPlan(
    name: string,
    namespace: string,
    discovery: pulumi.Unwrap<MysqlClusterArgs>["discovery"],
): DiscoveryPlan | undefined {
    if (!discovery || !isDiscoveryOn(discovery)) return undefined;
    const secretName = discovery.endpoints ? discovery.clientSecretName : tlsSecretName(etcdName(name), "client");
    return {
        // By name and not from the child's outputs, so that MySQL's members never wait for etcd's.
        endpoints: discovery.endpoints ?? [`https://${etcdName(name)}-client.${namespace}.svc:${ports.etcdClient}`],
        prefix: discovery.prefix ?? `/mysql/${namespace}/${name}/`,
        clientSecret: secretName === undefined ? undefined : { name: secretName, keys: standardKeys },
    };
}

export function createDiscovery(
    parent: pulumi.Resource,
    prefix: string,
    args: MysqlClusterArgs,
    namespace: pulumi.Output<string>,
): MysqlDiscovery | undefined {
    const { name = prefix, discovery, scheduling, labels, storage, networkPolicy } = args;
    if (!discovery || !isDiscoveryOn(discovery)) return undefined;
    const keyPrefix = pulumi
        .all([namespace, discovery])
        .apply(([home, given]) => discoveryPlan(name, home, given)?.prefix ?? "");
    if (discovery.endpoints) {
        const clientSecretName =
            discovery.clientSecretName === undefined ? undefined : pulumi.output(discovery.clientSecretName);
        return { endpoints: pulumi.output(discovery.endpoints), prefix: keyPrefix, clientSecretName };
    }
    const members = { podLabels: selectorLabels(name) };
    const etcd = new EtcdCluster(
        `${prefix}-discovery`,
        {
            name: etcdName(name),
            namespace,
            // It holds nothing that the members do not publish again within seconds.
            storage: { size: "1Gi", className: storage?.className, retain: false },
            resources: { requests: { cpu: "20m", memory: "128Mi" } },
            secretNamespaces: discovery.secretNamespaces,
            timeoutSeconds: args.timeoutSeconds,
            registry: args.registry,
            clusterDomain: args.clusterDomain,
            monitoring: args.monitoring,
            networkPolicy: networkPolicy && {
                ...networkPolicy,
                clients: pulumi.output(networkPolicy.clients ?? []).apply((clients) => [...clients, members]),
            },
            scheduling,
            labels,
        },
        { parent },
    );
    return {
        endpoints: etcd.endpoint.apply((endpoint) => [endpoint]),
        prefix: keyPrefix,
        clientSecretName: etcd.clientSecretName,
    };
}
