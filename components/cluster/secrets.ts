import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { FilledSecret, Home } from "./blueprint";
import { authoritySecretName } from "./certificates";
import { type Account, allow, grant } from "./rights";

/** With no `data`, so that no key reaches Pulumi's state or a rendered manifest, and a renewal is no diff. */
export function createEmptySecret(home: Home, name: string, copyIn?: string): k8s.core.v1.Secret {
    const child = `${home.prefix}${name.slice(home.cluster.length)}${copyIn ? `.${copyIn}` : ""}`;
    const metadata = { name, namespace: copyIn ?? home.namespace, labels: home.labels };
    // The agent can fill any other again, so `protect` on the component need not keep a user from being removed.
    const protect = name === authoritySecretName(home.cluster) ? undefined : false;
    return new k8s.core.v1.Secret(child, { metadata, type: "Opaque" }, { parent: home.parent, protect });
}

/** The Secrets, their copies in other namespaces, and the accounts' rights to keep those copies current. */
export function createFilledSecrets(home: Home, secrets: FilledSecret[], accounts: Account[]): pulumi.Resource[] {
    const originals = secrets
        .filter(({ madeByParent }) => !madeByParent)
        .map(({ name }) => createEmptySecret(home, name));
    const elsewhere = [...new Set(secrets.flatMap(({ copies }) => copies))].flatMap((namespace) => {
        const names = secrets.filter(({ copies }) => copies.includes(namespace)).map(({ name }) => name);
        // Clusters of one name in several namespaces may all have clients here.
        const metadata = {
            name: pulumi.interpolate`${home.cluster}.${home.namespace}`,
            namespace,
            labels: home.labels,
        };
        return [
            ...names.map((name) => createEmptySecret(home, name, namespace)),
            ...grant(
                `${home.prefix}-copies.${namespace}`,
                metadata,
                allow(["get", "patch"], "secrets", names),
                accounts,
                { parent: home.parent, protect: false },
            ),
        ];
    });
    return [...originals, ...elsewhere];
}
