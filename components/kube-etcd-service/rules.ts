import { familyOf, hostAddress, type IpFamily } from "../lib/validation/addresses";
import * as kubernetes from "../lib/validation/kubernetes";
import type { Parser } from "../lib/validation/parse";
import type { Problems } from "../lib/validation/problems";
import { input, integer, known, object, oneOf, required, set } from "../lib/validation/rules";
import type { KubeEtcdServiceArgs } from "./args";

/** Half of what an EndpointSlice holds, since both lists go into one. */
const maxAddresses = 500;
const addresses = input(set(input(hostAddress), maxAddresses));

export const portRule = integer(1, 65_535);

const knownOf = (list: KubeEtcdServiceArgs["notReadyAddresses"]): string[] =>
    (known(list) ?? []).flatMap((address) => known(address) ?? []);

export function familiesOf(args: KubeEtcdServiceArgs): IpFamily[] {
    if (args.ipFamilies) return args.ipFamilies as IpFamily[];
    const families = new Set([...knownOf(args.addresses), ...knownOf(args.notReadyAddresses)].map(familyOf));
    return families.size > 0 ? [...families] : ["IPv4"];
}

function checkAddresses(args: KubeEtcdServiceArgs, problems: Problems): void {
    const [ready, notReady] = [knownOf(args.addresses), knownOf(args.notReadyAddresses)];
    for (const address of notReady.filter((candidate) => ready.includes(candidate))) {
        problems.say(`${address} is in both addresses and notReadyAddresses. Remove it from one.`);
    }
    const families = familiesOf(args);
    const stray = [...ready, ...notReady].find((address) => !families.includes(familyOf(address)));
    if (stray) problems.add("ipFamilies", families, `The address ${stray} needs "${familyOf(stray)}" in that list.`);
}

const fields = object<KubeEtcdServiceArgs>({
    name: kubernetes.serviceName(),
    namespace: input(kubernetes.namespaceName),
    addresses: required(addresses),
    notReadyAddresses: addresses,
    port: input(portRule),
    ipFamilies: set(oneOf(["IPv4", "IPv6"])),
});

export const parser: Parser<KubeEtcdServiceArgs> = {
    kind: "KubeEtcdService",
    rule(value, path, problems) {
        // Judged as given: a list that is empty only once its mistakes are dropped needs no second complaint.
        const given = value as Partial<KubeEtcdServiceArgs>;
        if (known(given.addresses)?.length === 0 && known(given.notReadyAddresses ?? [])?.length === 0) {
            problems.add("addresses", [], "Give the address of at least one member.");
        }
        return fields(value, path, problems);
    },
    across: checkAddresses,
};
