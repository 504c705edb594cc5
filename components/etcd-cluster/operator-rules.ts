// What an etcd operator can and cannot honour.
import type { Problems } from "../lib/validation/problems";
import { childPath, known } from "../lib/validation/rules";
import { minorOf } from "../model/versions";
import type { EtcdClusterArgs } from "./args";
import { imageParts } from "./operator-spec";

export function checkOperated(args: EtcdClusterArgs, problems: Problems): void {
    const triggers = { ...args.triggers, retry: undefined };
    const unsupported: [string, unknown][] = [
        ["auth", args.auth],
        ["backup", args.backup],
        ["restore", args.restore],
        ["takeOver", args.takeOver],
        ["hibernate", args.hibernate || undefined],
        ["service", args.service],
        ["monitoring", args.monitoring],
        ["networkPolicy", args.networkPolicy],
        ["replaceLostMembersAfterSeconds", args.replaceLostMembersAfterSeconds],
        ["tls.serverSecretName", args.tls?.serverSecretName],
        ["tls.clientSecretName", args.tls?.clientSecretName],
        ["tls.requireClientCertificate", args.tls?.requireClientCertificate === false ? false : undefined],
        ["tls.issuer", args.tls?.issuer],
        ["scheduling.spreadOverZones", args.scheduling?.spreadOverZones],
        ["scheduling.priorityClassName", args.scheduling?.priorityClassName],
        ...Object.entries(triggers).map(([name, token]): [string, unknown] => [`triggers.${name}`, token]),
    ];
    for (const [path, value] of unsupported) {
        if (value !== undefined)
            problems.add(path, value, 'An etcd operator cannot do that. Remove it, or use backend "native".');
    }
    if (known(args.storage?.retain) === true) {
        problems.add(
            "storage.retain",
            true,
            `An etcd operator deletes its members' claims. Remove it, or use backend "native".`,
        );
    }
    if (known(args.scheduling?.requireSeparateNodes) && args.scheduling?.affinity) {
        problems.add(
            "scheduling.requireSeparateNodes",
            true,
            "An etcd operator ignores it beside scheduling.affinity. Keep one of the two.",
        );
    }
    for (const [key, value] of Object.entries(known(args.labels) ?? {})) {
        if (key === "app" || key.startsWith("etcd_"))
            problems.add(
                childPath("labels", key),
                value,
                "An etcd operator refuses app and every key that starts with etcd_. Use another.",
            );
    }

    const [image, version] = [known(args.image), known(args.version)];
    const parts = imageParts(image);
    if (image !== undefined && !parts) {
        problems.add(
            "image",
            image,
            "An etcd operator needs a name that ends in its version, such as quay.io/coreos/etcd:v3.5.6.",
        );
    } else if (parts && version !== undefined && ![parts.version, minorOf(parts.version)].includes(version)) {
        problems.add("version", version, `The image is of ${parts.version}. Make them agree, or remove version.`);
    }
}
