// How members are spread over nodes and zones.
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { agentLabel } from "../../agent/contract/metadata";
import type { Labels } from "../model/kubernetes";
import type { Settings } from "../model/settings";
import type { WorkloadSpec } from "../model/workload";
import { placement } from "../pods/placement";

type Affinity = k8s.types.input.core.v1.Affinity;
type Term = pulumi.Unwrap<k8s.types.input.core.v1.PodAffinityTerm>;

const zoneKey = "topology.kubernetes.io/zone";

function selects({ matchLabels = {}, matchExpressions = [] }: Term["labelSelector"] & {}, labels: Labels): boolean {
    const holds = matchExpressions.every(({ key, operator, values }) => {
        const found = key in labels && (!values?.length || values.includes(labels[key] ?? ""));
        return found === ["In", "Exists"].includes(operator);
    });
    return holds && Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
}

/**
 * A member's anti-affinity also keeps the pods that it selects off the member's node. The Jobs' pods have the user's
 * `labels` too, so a term that selects by those would leave them no node.
 */
function sparingJobs(term: Term, labels: Labels = {}): Term {
    const { labelSelector } = term;
    if (!labelSelector || !selects(labelSelector, labels)) return term;
    const matchExpressions = [...(labelSelector.matchExpressions ?? []), { key: agentLabel, operator: "DoesNotExist" }];
    return { ...term, labelSelector: { ...labelSelector, matchExpressions } };
}

function givenAffinity({ scheduling, labels }: Settings): Affinity | undefined {
    const { podAntiAffinity } = scheduling?.affinity ?? {};
    const required = podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    if (!Array.isArray(required)) return scheduling?.affinity;
    const requiredDuringSchedulingIgnoredDuringExecution = required.map((term) => sparingJobs(term, labels));
    return {
        ...scheduling?.affinity,
        podAntiAffinity: { ...podAntiAffinity, requiredDuringSchedulingIgnoredDuringExecution },
    };
}

function affinityOf(selector: Labels, settings: Settings, zone: string | undefined): Affinity {
    const apart = (topologyKey: string): k8s.types.input.core.v1.PodAffinityTerm => ({
        labelSelector: { matchLabels: selector },
        topologyKey,
    });
    const nodes = apart("kubernetes.io/hostname");
    const zones = zone ? [] : [{ weight: 50, podAffinityTerm: apart(zoneKey) }];
    const podAntiAffinity = settings.scheduling?.requireSeparateNodes
        ? {
              requiredDuringSchedulingIgnoredDuringExecution: [nodes],
              preferredDuringSchedulingIgnoredDuringExecution: zone ? undefined : zones,
          }
        : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: nodes }, ...zones] };
    return { podAntiAffinity, ...givenAffinity(settings) };
}

function zoneSpread(selector: Labels): k8s.types.input.core.v1.TopologySpreadConstraint {
    return {
        labelSelector: { matchLabels: selector },
        topologyKey: zoneKey,
        maxSkew: 1,
        whenUnsatisfiable: "DoNotSchedule",
        // A zone that the members cannot run in, as when it is down, must not count as an empty one.
        nodeTaintsPolicy: "Honor",
    };
}

export function memberScheduling(
    selector: Labels,
    { settings, additions: { zone } = {} }: WorkloadSpec,
): Partial<k8s.types.input.core.v1.PodSpec> {
    return {
        ...placement(settings),
        ...(zone ? { nodeSelector: { ...settings.scheduling?.nodeSelector, [zoneKey]: zone } } : {}),
        affinity: affinityOf(selector, settings, zone),
        topologySpreadConstraints: settings.scheduling?.spreadOverZones ? [zoneSpread(selector)] : undefined,
    };
}
