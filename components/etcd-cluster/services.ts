import type * as pulumi from "@pulumi/pulumi";
import { ports } from "../../agent/description";
import type { Labels } from "../cluster/blueprint";
import { createService, exposureOf, headless, tcpPort } from "../cluster/services";
import type { EtcdArgs } from "./args";
import type { EtcdParent } from "./profile";

export function createEtcdServices(
    owner: pulumi.Resource,
    { kind, name }: { kind: string; name: string },
    { profile, namespace, values }: EtcdParent,
    { deletionProtection, service }: EtcdArgs,
    annotations: { client?: Labels; peer?: Labels } = {},
): Pick<EtcdParent, "clientService" | "headlessService"> {
    const { selector } = profile;
    const common = { namespace, labels: values.apply(({ labels }) => ({ ...labels, ...selector })) };
    const [client, peer] = [tcpPort("client", ports.etcdClient), tcpPort("peer", ports.etcdPeer)];
    const clientShape = {
        ...common,
        name: profile.clientService,
        protect: deletionProtection || undefined,
        exposure: exposureOf(kind, name, "service", service),
        annotations: annotations.client,
        spec: { selector, ports: [client] },
    };
    const peerShape = {
        ...common,
        name: profile.headlessService,
        annotations: annotations.peer,
        spec: { ...headless, selector, ports: [client, peer] },
    };
    return {
        clientService: createService(`${name}-client`, clientShape, owner),
        headlessService: createService(`${name}-peer`, peerShape, owner),
    };
}
