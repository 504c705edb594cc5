import { addressRange } from "../../lib/validation/addresses";
import * as kubernetes from "../../lib/validation/kubernetes";
import { boolean, input, integer, list, object, type Rule, set } from "../../lib/validation/rules";
import type { NetworkPeerArgs, NetworkPolicyArgs } from "../../model/args/network-policy";

const peerFields = object<NetworkPeerArgs>({
    namespace: input(kubernetes.namespaceName),
    podLabels: kubernetes.labels,
    cidr: input(addressRange),
});

const peer: Rule = (value, path, problems) => {
    const clean = peerFields(value, path, problems) as NetworkPeerArgs | undefined;
    if (!clean || problems.concerns(path)) return clean;
    const { namespace, podLabels, cidr } = clean;
    if (cidr && (namespace ?? podLabels))
        return problems.add(path, value, "Give either cidr, or namespace and podLabels.");
    // To Kubernetes an empty selector means every pod, which must not be allowed by accident.
    return (cidr ?? namespace ?? Object.keys(podLabels ?? {})[0])
        ? clean
        : problems.add(path, value, "Give namespace, podLabels or cidr.");
};

/** To Kubernetes an empty list of addresses or ports allows all of them. */
const some =
    (item: Rule): Rule =>
    (value, path, problems) =>
        Array.isArray(value) && value.length === 0
            ? problems.add(path, value, "Give at least one, or leave it out.")
            : set(input(item), 100)(value, path, problems);

export const peersRule = input(list(input(peer), 200));

export const networkPolicyRule = object<NetworkPolicyArgs>({
    enabled: boolean,
    clients: peersRule,
    scrapers: peersRule,
    apiServerCidrs: input(some(addressRange)),
    apiServerPorts: input(some(integer(1, 65_535))),
});
