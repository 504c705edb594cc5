import type * as pulumi from "@pulumi/pulumi";
import { etcdPorts } from "../../agent/contract/etcd";
import type { Labels } from "../model/kubernetes";
import { createService, exposureOf, headless, tcpPort } from "../workload/services";
import type { EtcdArgs } from "./args";
import type { EtcdSetup } from "./profile";

export function createEtcdServices(
    owner: pulumi.Resource,
    { kind, name }: { kind: string; name: string },
    { profile, namespace, values }: EtcdSetup,
    { deletionProtection, service }: EtcdArgs,
    annotations: { client?: Labels; peer?: Labels } = {},
): Pick<EtcdSetup, "clientService" | "headlessService"> {
    const { selector } = profile;
    const common = { namespace, labels: values.apply(({ labels }) => ({ ...labels, ...selector })) };
    const [client, peer] = [tcpPort("client", etcdPorts.client), tcpPort("peer", etcdPorts.peer)];
    const clientOptions = {
        ...common,
        name: profile.clientService,
        protect: deletionProtection || undefined,
        exposure: exposureOf(kind, name, "service", service),
        annotations: annotations.client,
        spec: { selector, ports: [client] },
    };
    const peerOptions = {
        ...common,
        name: profile.headlessService,
        annotations: annotations.peer,
        spec: { ...headless, selector, ports: [client, peer] },
    };
    return {
        clientService: createService(`${name}-client`, clientOptions, owner),
        headlessService: createService(`${name}-peer`, peerOptions, owner),
    };
}
