import * as pulumi from "@pulumi/pulumi";
import { etcdPorts } from "../../agent/contract/etcd";
import type { DiscoverySpec } from "../../agent/contract/mysql";
import { EtcdCluster } from "../etcd-cluster";
import { standardKeys, tlsSecretName } from "../features/tls/secrets";
import type { MysqlClusterArgs, MysqlDiscovery } from "./args";
import { selectorLabels } from "./labels";
import { isDiscoveryOn } from "./rules";

const etcdName = (name: string): string => `${name}-discovery`;

export function discoverySpec(
    name: string,
    namespace: string,
    discovery: pulumi.Unwrap<MysqlClusterArgs>["discovery"],
): DiscoverySpec | undefined {
    if (!discovery || !isDiscoveryOn(discovery)) return undefined;
    const secretName = discovery.endpoints ? discovery.clientSecretName : tlsSecretName(etcdName(name), "client");
    return {
        // The URL is built from names and not from the etcd's outputs, so that MySQL's members never wait for etcd's.
        endpoints: discovery.endpoints ?? [`https://${etcdName(name)}-client.${namespace}.svc:${etcdPorts.client}`],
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
        .apply(([ns, given]) => discoverySpec(name, ns, given)?.prefix ?? "");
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
            // This etcd holds nothing that the members do not publish again within seconds.
            storage: { size: "1Gi", className: storage?.className, retain: false },
            resources: discovery.resources ?? { requests: { cpu: "20m", memory: "128Mi" } },
            agentResources: args.agentResources,
            platformUserIds: args.platformUserIds,
            secretNamespaces: discovery.secretNamespaces,
            hibernate: args.hibernate,
            timeoutSeconds: args.timeoutSeconds,
            replaceLostMembersAfterSeconds: args.replaceLostMembersAfterSeconds,
            registry: args.registry,
            clusterDomain: args.clusterDomain,
            monitoring: args.monitoring,
            networkPolicy: networkPolicy && {
                ...networkPolicy,
                clients: pulumi.output(networkPolicy.clients ?? []).apply((clients) => [...clients, members]),
            },
            scheduling,
            labels,
            annotations: args.annotations,
        },
        { parent },
    );
    return {
        endpoints: etcd.endpoint.apply((endpoint) => [endpoint]),
        prefix: keyPrefix,
        clientSecretName: etcd.clientSecretName,
    };
}
