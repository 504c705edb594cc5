// The agent's rights. Kubernetes cannot limit Events by name; every other right names the cluster's own objects.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { claimName, leaseName, memberNames, stateName } from "../../agent/description";
import type { Outline } from "./blueprint";

export type PolicyRule = k8s.types.input.rbac.v1.PolicyRule;
type Metadata = k8s.types.input.meta.v1.ObjectMeta;

export const memberAccountName = (cluster: string): string => `${cluster}-member`;
export const updateAccountName = (cluster: string): string => `${cluster}-update`;

export function allow(verbs: string[], resource: string, resourceNames: string[], apiGroup = ""): PolicyRule[] {
    // A rule with an empty list of names would cover every object of the kind.
    return resourceNames.length > 0 ? [{ apiGroups: [apiGroup], resources: [resource], resourceNames, verbs }] : [];
}

const podsOf = ({ name, firstOrdinal, maxReplicas }: Outline): string[] => memberNames(name, firstOrdinal, maxReplicas);

function commonRules(outline: Outline, readSecrets: string[]): PolicyRule[] {
    return [
        ...allow(["get", "watch", "patch"], "configmaps", [stateName(outline.name)]),
        ...allow(
            ["get", "watch", "patch"],
            "secrets",
            outline.secrets.map(({ name }) => name),
        ),
        ...allow(["get"], "secrets", readSecrets),
        ...allow(["get", "patch"], "leases", [leaseName(outline.name)], "coordination.k8s.io"),
    ];
}

export function memberRules(outline: Outline, readSecrets: string[]): PolicyRule[] {
    return [
        ...commonRules(outline, readSecrets),
        ...allow(["get", "watch"], "statefulsets", [outline.name], "apps"),
        ...allow(["get", "watch", "patch", "delete"], "pods", podsOf(outline)),
        ...allow(["get", "patch"], "persistentvolumeclaims", podsOf(outline).map(claimName)),
        { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ];
}

export function updateRules(outline: Outline, readSecrets: string[]): PolicyRule[] {
    return [
        ...commonRules(outline, readSecrets),
        ...allow(["patch"], "statefulsets/scale", [outline.name], "apps"),
        ...allow(["get", "delete"], "pods", podsOf(outline)),
        ...allow(["create"], "pods/eviction", podsOf(outline)),
        ...allow(["get", "patch"], "persistentvolumeclaims", podsOf(outline).map(claimName)),
        // Beyond get, these serve only to correct storage before any volume is bound.
        ...allow(["get", "delete", "create", "patch"], "statefulsets", [outline.name], "apps"),
        ...allow(["delete"], "persistentvolumeclaims", podsOf(outline).map(claimName)),
        { apiGroups: [""], resources: ["events"], verbs: ["create", "list"] },
    ];
}

export interface Account {
    name: string;
    namespace: pulumi.Input<string>;
}

/** A Role, and a RoleBinding of the same name that gives it to the accounts. */
export function grant(
    name: string,
    metadata: Metadata & { name: pulumi.Input<string> },
    rules: pulumi.Input<PolicyRule[]>,
    accounts: Account[],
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
        // Someone who may not bind any role can bind this one only once it exists.
        { ...opts, dependsOn: [role] },
    );
    return [role, binding];
}

export function createAccount(
    name: string,
    metadata: Metadata & Account,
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
