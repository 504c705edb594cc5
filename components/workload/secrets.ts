import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { authoritySecretName } from "../features/tls/secrets";
import { recreatedOnSync } from "../lib/argo-cd";
import type { FilledSecret } from "../model/layout";
import type { ChildScope } from "../model/scope";
import { allow, grant, type ServiceAccountRef } from "../pods/rbac";

/** A Secret with no `data`, so that no key reaches Pulumi's state or a rendered manifest, and a renewal is no diff. */
export function createEmptySecret(scope: ChildScope, name: string, copyIn?: string): k8s.core.v1.Secret {
    const child = `${scope.prefix}${name.slice(scope.cluster.length)}${copyIn ? `.${copyIn}` : ""}`;
    const metadata = { name, namespace: copyIn ?? scope.namespace, labels: scope.labels };
    // The agent can refill every Secret but the CA's, so `protect` on the component need not block removing a user.
    const protect = name === authoritySecretName(scope.cluster) ? undefined : false;
    return new k8s.core.v1.Secret(child, { metadata, type: "Opaque" }, { parent: scope.parent, protect });
}

/** A Secret whose content Pulumi gives. It is immutable, so that a change replaces it whatever the provider's settings. */
export function createImmutableSecret(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    nameOf: (owner: string) => string,
    stringData: k8s.core.v1.SecretArgs["stringData"],
): k8s.core.v1.Secret {
    const metadata = { name: nameOf(cluster), namespace, labels, annotations: recreatedOnSync };
    return new k8s.core.v1.Secret(
        nameOf(prefix),
        { metadata, immutable: true, stringData },
        { parent, protect: false, retainOnDelete: false },
    );
}

/** The Secrets, their copies in other namespaces, and the RBAC that lets the accounts keep those copies current. */
export function createFilledSecrets(
    scope: ChildScope,
    secrets: FilledSecret[],
    accounts: ServiceAccountRef[],
): pulumi.Resource[] {
    const originals = secrets
        .filter(({ madeByParent }) => !madeByParent)
        .map(({ name }) => createEmptySecret(scope, name));
    const elsewhere = [...new Set(secrets.flatMap(({ copies }) => copies))].flatMap((namespace) => {
        const names = secrets.filter(({ copies }) => copies.includes(namespace)).map(({ name }) => name);
        // Clusters of one name in several namespaces may all have clients here.
        const metadata = {
            name: pulumi.interpolate`${scope.cluster}.${scope.namespace}`,
            namespace,
            labels: scope.labels,
        };
        return [
            ...names.map((name) => createEmptySecret(scope, name, namespace)),
            ...grant(
                `${scope.prefix}-copies.${namespace}`,
                metadata,
                allow(["get", "patch"], "secrets", names),
                accounts,
                { parent: scope.parent, protect: false },
            ),
        ];
    });
    return [...originals, ...elsewhere];
}
