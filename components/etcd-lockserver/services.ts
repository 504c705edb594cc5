import type * as pulumi from "@pulumi/pulumi";
import { etcdPorts } from "../../agent/contract/etcd";
import type { EtcdSetup } from "../etcd-cluster/profile";
import { createService, exposureOf, headless, type ServiceOptions, tcpPort } from "../workload/services";
import type { EtcdLockserverArgs } from "./args";
import { parser } from "./rules";

export function createLockserverServices(
    parent: pulumi.Resource,
    name: string,
    { profile, namespace, values }: EtcdSetup,
    args: EtcdLockserverArgs,
): Pick<EtcdSetup, "clientService" | "headlessService"> {
    const selector = profile.podLabels;
    const common = { namespace, labels: values.apply(({ labels }) => ({ ...labels, ...selector })) };
    const client: ServiceOptions = {
        ...common,
        name: profile.clientService,
        protect: args.deletionProtection || undefined,
        annotations: args.clientService?.annotations,
        exposure: exposureOf(parser.kind, name, "service", args.service),
        spec: {
            selector,
            clusterIP: args.clientService?.clusterIP,
            ports: [tcpPort("client", etcdPorts.client, "client")],
        },
    };
    const peer: ServiceOptions = {
        ...common,
        name: profile.headlessService,
        annotations: args.peerService?.annotations,
        spec: {
            ...headless,
            type: "ClusterIP",
            clusterIP: args.peerService?.clusterIP ?? headless.clusterIP,
            selector,
            ports: [tcpPort("peer", etcdPorts.peer, "peer")],
        },
    };
    return {
        clientService: args.createClientService === false ? undefined : createService(`${name}-client`, client, parent),
        headlessService: args.createPeerService === false ? undefined : createService(`${name}-peer`, peer, parent),
    };
}
