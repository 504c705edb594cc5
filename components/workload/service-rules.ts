import { addressRange } from "../lib/validation/addresses";
import * as kubernetes from "../lib/validation/kubernetes";
import type { Problems } from "../lib/validation/problems";
import { input, known, object, oneOf, set } from "../lib/validation/rules";
import type { ServiceArgs } from "../model/args/cluster";

export const serviceRule = object<ServiceArgs>({
    type: input(oneOf(["ClusterIP", "NodePort", "LoadBalancer"])),
    annotations: kubernetes.annotations,
    loadBalancerSourceRanges: input(set(input(addressRange), 200)),
});

export function checkService(
    path: string,
    { type = "ClusterIP", loadBalancerSourceRanges }: ServiceArgs = {},
    problems: Problems,
): void {
    if (
        loadBalancerSourceRanges &&
        (known(type) ?? "LoadBalancer") !== "LoadBalancer" &&
        !problems.concerns(`${path}.type`)
    )
        problems.add(
            `${path}.loadBalancerSourceRanges`,
            loadBalancerSourceRanges,
            `Set ${path}.type to LoadBalancer, or remove it.`,
        );
}
