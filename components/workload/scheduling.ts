// How members are spread over nodes and zones.
import type * as k8s from "@pulumi/kubernetes";
import type { Labels } from "../model/kubernetes";
import type { Settings } from "../model/settings";
import type { WorkloadSpec } from "../model/workload";
import { placement } from "../pods/placement";

type Affinity = k8s.types.input.core.v1.Affinity;

const zoneKey = "topology.kubernetes.io/zone";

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
    return { podAntiAffinity, ...settings.scheduling?.affinity };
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
