import { namespaceOfService } from "../features/network-policy/policies";
import { peersRule } from "../features/network-policy/rules";
import { objectName } from "../lib/validation/kubernetes";
import type { Problems } from "../lib/validation/problems";
import { boolean, input, known, object, required, type Rule, set } from "../lib/validation/rules";
import type { EtcdArgs, EtcdTakeOverArgs } from "./args";

const endpoint: Rule = (value, path, problems) => {
    const [, origin] =
        /^(https?:\/\/(?:[a-z0-9.-]+|\[[0-9a-f:]+\]):\d{1,5})\/?$/.exec(String(value).trim().toLowerCase()) ?? [];
    if (!origin || !URL.canParse(origin))
        return problems.add(path, value, "Give one URL with a port and no path, such as http://etcd.db.svc:2379.");
    return /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(new URL(origin).hostname)
        ? problems.add(path, value, "The new members' pods dial it, so give an address that they can reach.")
        : origin;
};

const endpoints: Rule = (value, path, problems) =>
    Array.isArray(value) && value.length === 0
        ? problems.add(path, value, "Give at least one of the old cluster's client URLs.")
        : set(input(endpoint), 20)(value, path, problems);

export const takeOverRule = object<EtcdTakeOverArgs>({
    endpoints: required(input(endpoints)),
    credentialsSecretName: input(objectName),
    clientSecretName: input(objectName),
    peerCaSecretName: input(objectName),
    peerSecretName: input(objectName),
    jwtSecretName: input(objectName),
    networkPeers: peersRule,
    removeOldMembers: boolean,
    abandon: boolean,
});

function checkEndpoints({ networkPolicy }: EtcdArgs, takeOver: EtcdTakeOverArgs, problems: Problems): void {
    const { clientSecretName, networkPeers } = takeOver;
    const urls = (known(takeOver.endpoints) ?? []).flatMap((url) => known(url) ?? []);
    const schemes = new Set(urls.map((url) => new URL(url).protocol));
    if (schemes.size > 1) {
        problems.add("takeOver.endpoints", urls, "Use https for all, or http for all.");
    } else if (schemes.has("https:") && !clientSecretName && !problems.concerns("takeOver.clientSecretName")) {
        problems.add(
            "takeOver.clientSecretName",
            undefined,
            "The endpoints use https, so name a Secret with their CA.",
        );
    } else if (schemes.has("http:") && clientSecretName) {
        problems.add(
            "takeOver.clientSecretName",
            clientSecretName,
            "The endpoints use no TLS, so remove it, or give https URLs.",
        );
    }
    if (!networkPolicy || networkPolicy.enabled === false || problems.concerns("takeOver.networkPeers")) return;
    const elsewhere = urls.find((url) => namespaceOfService(url, "") === undefined);
    if (known(networkPeers)?.length === 0 || (elsewhere && !networkPeers)) {
        const fix = "networkPolicy is on, and must let the old members in. Give their namespace, labels or addresses.";
        problems.add("takeOver.networkPeers", networkPeers, fix);
    }
}

export function checkTakeOver(args: EtcdArgs, problems: Problems): void {
    const { takeOver, restore } = args;
    if (!takeOver) return;
    if (restore) problems.add("restore", restore, "takeOver brings the data as well. Keep one of the two.");
    if (args.hibernate)
        problems.add(
            "hibernate",
            true,
            "The old cluster counts on these members. Finish the take-over, and remove takeOver first.",
        );
    if (takeOver.abandon && takeOver.removeOldMembers)
        problems.add("takeOver.abandon", true, "takeOver.removeOldMembers is true as well. Keep one of the two.");
    if (known(args.storage?.retain) === false && !takeOver.removeOldMembers) {
        const fix =
            "If a destroy cannot leave the old cluster, its quorum needs these volumes back. Remove it until takeOver.removeOldMembers.";
        problems.add("storage.retain", false, fix);
    }
    if (takeOver.peerSecretName && takeOver.peerCaSecretName) {
        const fix = "takeOver.peerCaSecretName is given as well. Keep one of the two.";
        problems.add("takeOver.peerSecretName", takeOver.peerSecretName, fix);
    }
    checkEndpoints(args, takeOver, problems);
}
