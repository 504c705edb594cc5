// The admission policy that refuses what the controller would ignore or could not survive. It judges the live
// resource, which no check in the program can see, and a preview meets it through the provider's dry run.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { annotationKeys, resourceType } from "../../agent/contract/kubernetes-cluster";
import { roleKey } from "./resource";

type Validation = k8s.types.input.admissionregistration.v1.Validation;

/** The controller writes back an absent string as an empty one, and an absent list as null. */
const textOf = (cluster: string, key: string): string => `string(variables.${cluster}.?${key}.orValue(''))`;
const hostsOf = (cluster: string, key: string): string =>
    `(variables.${cluster}.?${key}.orValue(null) == null ? [] : variables.${cluster}.${key})`;
const roleOf = (host: string): string => `string(${host}[?'${roleKey}'].orValue(''))`;
const hostTextOf = (cluster: string, key: string): string =>
    `${hostsOf(cluster, key)}.map(h, string(h.ip) + (${roleOf("h")} == '' ? '' : ' as ' + ${roleOf("h")})).join(', ')`;
const annotationOf = (object: string, key: string): string =>
    `string(${object}.metadata.?annotations[?'${key}'].orValue(''))`;
const missingFrom = (cluster: string, other: string): string =>
    `${hostsOf(other, "nodeList")}.map(h, string(h.ip)).filter(ip, !${hostsOf(cluster, "nodeList")}.exists(h, h.ip == ip))`;

const variables = {
    phase: "string(oldObject.?status.?phase.orValue(''))",
    operation: annotationOf("oldObject", annotationKeys.operation),
    before: "oldObject.spec.cluster",
    after: "(request.operation == 'DELETE' ? oldObject : object).spec.cluster",
    unattended: `variables.phase == '' && ${annotationOf("oldObject", annotationKeys.unattended)} != ''`,
    busy: "variables.phase in ['', 'Creating', 'Scaling', 'Terminating'] && !variables.unattended",
    state: "variables.phase == '' ? 'new' : variables.phase",
    // The next attempt at creation reads the whole spec.
    correctable: "variables.unattended || (variables.phase == 'Failed' && variables.operation.startsWith('creat'))",
    added: missingFrom("before", "after"),
    removed: missingFrom("after", "before"),
    scales: "size(variables.added) + size(variables.removed) > 0",
};

function fixed(argument: string, valueOf: typeof textOf, key = argument): Validation {
    const [before, after] = [valueOf("before", key), valueOf("after", key)];
    return {
        expression: `variables.correctable || ${before} == ${after}`,
        messageExpression: `'${argument} is "' + ${after} + '". The controller would ignore the change. Set it back to "' + ${before} + '", or destroy the cluster first.'`,
    };
}

const fixedTexts = [
    ...["clusterType", "deployMode", "kubeVersion", "podCIDR", "serviceCIDR"],
    ...["externalLoadBalancer", "imagesRegistry", "region"],
];

const validations: Validation[] = [
    {
        expression: "request.operation != 'DELETE' || !variables.busy",
        messageExpression:
            "'The cluster cannot be deleted while it is ' + variables.state + '. Wait until it is Running or Failed.'",
    },
    {
        expression: "!variables.scales || !variables.busy",
        messageExpression:
            "'nodeList cannot be changed while the cluster is ' + variables.state + '. Wait until it is Running or Failed.'",
    },
    {
        // After a failure the resource may list other nodes than are installed, so there the update's Job decides.
        expression: "variables.phase != 'Running' || size(variables.added) == 0 || size(variables.removed) == 0",
        messageExpression:
            "'nodeList adds ' + variables.added.join(', ') + ' and removes ' + variables.removed.join(', ') + '. The controller would do only one of the two. Add in one update, and remove in the next.'",
    },
    {
        expression: `!variables.scales || variables.correctable || ${textOf("before", "deployMode")} == 'binary'`,
        message: 'nodeList has changed, but the controller scales only with deployMode "binary". Set it back.',
    },
    {
        expression: `!variables.scales || variables.phase != 'Running' || ${annotationOf("oldObject", annotationKeys.spec)} != ''`,
        message: `nodeList has changed, but the controller cannot scale without its ${annotationKeys.spec} annotation. Set that to the installed spec, as JSON.`,
    },
    {
        expression: `variables.correctable || ${hostsOf("after", "nodeList")}.all(h, ${hostsOf("before", "nodeList")}.all(o, o.ip != h.ip || ${roleOf("o")} == ${roleOf("h")}))`,
        message:
            "nodeList gives a host another role. The controller would ignore the change. Remove the host in one update, and add it in the next.",
    },
    {
        expression: `request.operation == 'DELETE' || variables.phase != 'Running' || variables.operation == 'creating' || ${annotationOf("object", annotationKeys.operation)} != 'creating'`,
        message:
            "The cluster is Running, and asking to create it again would leave it in Creating for ever. Import the resource instead.",
    },
    ...fixedTexts.map((argument) => fixed(argument, textOf)),
    fixed("timeoutMins", textOf, "timeout_mins"),
    fixed("masterList", hostTextOf),
    fixed("etcdList", hostTextOf),
];

export function createPolicy(
    prefix: string,
    name: string,
    namespace: pulumi.Output<string>,
    parent: pulumi.Resource,
): pulumi.Resource[] {
    const { group, version, plural } = resourceType;
    const metadata = { name: pulumi.interpolate`${name}.${namespace}.${plural}.quorate` };
    const rule = { apiGroups: [group], apiVersions: [version], resources: [plural], operations: ["UPDATE", "DELETE"] };
    // Not by `resourceNames`, as a request to delete a whole collection names no object.
    const isOwn = pulumi.interpolate`oldObject.metadata.name == '${name}' && oldObject.metadata.namespace == '${namespace}'`;
    const policy = new k8s.admissionregistration.v1.ValidatingAdmissionPolicy(
        `${prefix}-policy`,
        {
            metadata,
            spec: {
                matchConstraints: { resourceRules: [rule] },
                matchConditions: [{ name: "own-cluster", expression: isOwn }],
                variables: Object.entries(variables).map(([variable, expression]) => ({ name: variable, expression })),
                validations,
            },
        },
        { parent },
    );
    const binding = new k8s.admissionregistration.v1.ValidatingAdmissionPolicyBinding(
        `${prefix}-policy`,
        { metadata, spec: { policyName: metadata.name, validationActions: ["Deny"] } },
        { parent, dependsOn: [policy] },
    );
    return [policy, binding];
}
