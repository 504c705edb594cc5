// Service accounts, Roles and RoleBindings.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";

export type PolicyRule = k8s.types.input.rbac.v1.PolicyRule;
type Metadata = k8s.types.input.meta.v1.ObjectMeta;

export const memberAccountName = (cluster: string): string => `${cluster}-member`;
export const updateAccountName = (cluster: string): string => `${cluster}-update`;

export function allow(verbs: string[], resource: string, resourceNames: string[], apiGroup = ""): PolicyRule[] {
    // A rule with an empty list of names would cover every object of the kind.
    return resourceNames.length > 0 ? [{ apiGroups: [apiGroup], resources: [resource], resourceNames, verbs }] : [];
}

export interface ServiceAccountRef {
    name: string;
    namespace: pulumi.Input<string>;
}

/** A Role, and a RoleBinding of the same name that gives it to the accounts. */
export function grant(
    name: string,
    metadata: Metadata & { name: pulumi.Input<string> },
    rules: pulumi.Input<PolicyRule[]>,
    accounts: ServiceAccountRef[],
    opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
    const role = new k8s.rbac.v1.Role(name, { metadata, rules }, opts);
    const binding = new k8s.rbac.v1.RoleBinding(
        name,
        {
            metadata,
            roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: metadata.name },
            subjects: accounts.map((account) => ({ kind: "ServiceAccount", ...account })),
        },
        // A user without the `bind` verb can bind a Role only once it exists.
        { ...opts, dependsOn: [role] },
    );
    return [role, binding];
}

export function createServiceAccount(
    name: string,
    metadata: Metadata & ServiceAccountRef,
    rules: pulumi.Input<PolicyRule[]>,
    opts: pulumi.CustomResourceOptions,
    annotations?: pulumi.Input<Record<string, string>>,
): pulumi.Resource[] {
    const account = new k8s.core.v1.ServiceAccount(
        name,
        { metadata: { ...metadata, annotations }, automountServiceAccountToken: false },
        opts,
    );
    return [account, ...grant(name, metadata, rules, [{ name: metadata.name, namespace: metadata.namespace }], opts)];
}
