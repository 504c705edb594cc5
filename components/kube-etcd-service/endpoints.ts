// The addresses, laid out as CKE writes them.
import type * as k8s from "@pulumi/kubernetes";
import { familyOf, type IpFamily } from "../lib/validation/addresses";

export interface MemberAddresses {
    ready: string[];
    notReady: string[];
    port: number;
}

export function subsetOf({ ready, notReady, port }: MemberAddresses): k8s.types.input.core.v1.EndpointSubset {
    // The API server drops an empty list, which would then show as a diff.
    const entries = (ips: string[]): { ip: string }[] | undefined =>
        ips.length > 0 ? ips.map((ip) => ({ ip })) : undefined;
    return { addresses: entries(ready), notReadyAddresses: entries(notReady), ports: [{ port }] };
}

export function sliceEndpointsOf(
    { ready, notReady }: MemberAddresses,
    family: IpFamily,
): k8s.types.input.discovery.v1.Endpoint[] {
    return [...ready, ...notReady]
        .filter((address) => familyOf(address) === family)
        .toSorted()
        .map((address) => ({ addresses: [address], conditions: { ready: ready.includes(address) } }));
}
