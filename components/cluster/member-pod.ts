import type * as k8s from "@pulumi/kubernetes";
import { basename } from "node:path/posix";
import { containerNames, type EngineName, metricsPorts, paths, ports, probePaths } from "../../agent/description";
import { agentChecksumKey, agentCode, agentContainer, agentVolumes, restrictedContainer, restrictedPod } from "./agent";
import { type Blueprint, clusterLabel, type Container, type Labels, type Outline, type Settings } from "./blueprint";
import { checksum } from "./checksum";
import { memberAccountName } from "./rights";

type Affinity = k8s.types.input.core.v1.Affinity;
type VolumeMount = k8s.types.input.core.v1.VolumeMount;

export const metricsPortNames = { etcd: "agent-metrics", mysql: "prometheus" } as const;
export const dataVolumeName = "data";
const runVolumeName = "quorate-run";
const zoneKey = "topology.kubernetes.io/zone";

export const agentReadiness: k8s.types.input.core.v1.Probe = {
    httpGet: { path: probePaths.ready, port: ports.probes },
    periodSeconds: 1,
    timeoutSeconds: 2,
    failureThreshold: 2,
};

function sharedMounts(engine: EngineName, readOnly: boolean): VolumeMount[] {
    return [
        { name: dataVolumeName, mountPath: paths.volume[engine] },
        { name: runVolumeName, mountPath: paths.run, readOnly },
    ];
}

/** A container of the server's own image, with the member's volume and the files that the agent writes for it. */
export function serverContainer(
    engine: EngineName,
    settings: Settings,
    container: Container,
    mounts: VolumeMount[] = [],
): Container {
    return {
        image: settings.image,
        resources: settings.resources,
        securityContext: restrictedContainer,
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [
            ...sharedMounts(engine, true),
            { name: runVolumeName, mountPath: "/etc/hosts", subPath: basename(paths.hosts), readOnly: true },
            ...mounts,
        ],
        ...container,
    };
}

function affinityOf(selector: Labels, { settings, zone }: Blueprint): Affinity {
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

/** What the members and the agent's other pods have in common. */
export function placement({
    scheduling,
    registry,
}: Pick<Settings, "scheduling" | "registry">): Partial<k8s.types.input.core.v1.PodSpec> {
    return {
        automountServiceAccountToken: false,
        // A Service named etcd or mysql would otherwise give the server variables that it takes for options.
        enableServiceLinks: false,
        imagePullSecrets: registry?.pullSecretNames?.length
            ? registry.pullSecretNames.map((name) => ({ name }))
            : undefined,
        nodeSelector: scheduling?.nodeSelector,
        tolerations: scheduling?.tolerations,
        priorityClassName: scheduling?.priorityClassName,
    };
}

export function memberPod(
    { name, engine, selector }: Outline,
    blueprint: Blueprint,
): k8s.types.input.core.v1.PodTemplateSpec {
    const { settings, zone, server } = blueprint;
    const owner = { cluster: name, registry: settings.registry };
    const agentMounts = [...sharedMounts(engine, false), ...(blueprint.agentMounts ?? [])];
    const sidecar: Container = {
        ...agentContainer(containerNames.sidecar, owner, ["sidecar"], agentMounts),
        restartPolicy: "Always",
        readinessProbe: blueprint.sidecarReadiness,
        livenessProbe: {
            httpGet: { path: probePaths.alive, port: ports.probes },
            periodSeconds: 10,
            timeoutSeconds: 5,
            failureThreshold: 6,
        },
    };
    // On the server's container, since Kubernetes stops a sidecar only after the server has gone.
    const handOver = { preStop: { httpGet: { path: probePaths.stop, port: ports.probes } } };
    // The sidecar answers there, but some scrapers look only at ordinary containers.
    const metrics = { name: metricsPortNames[engine], containerPort: metricsPorts[engine] };
    const serverPorts = [...(server.ports as k8s.types.input.core.v1.ContainerPort[]), metrics];
    return {
        metadata: {
            labels: { ...blueprint.labels, ...blueprint.podLabels, ...selector, [clusterLabel]: name },
            annotations: {
                ...settings.annotations,
                "kubectl.kubernetes.io/default-container": engine,
                [agentChecksumKey]: agentCode(engine).checksum,
                "quorate/config-checksum": checksum(blueprint.restartOn ?? {}),
                ...(settings.triggers?.restart ? { "quorate/restart": settings.triggers.restart } : {}),
            },
        },
        spec: {
            ...placement(settings),
            ...(zone ? { nodeSelector: { ...settings.scheduling?.nodeSelector, [zoneKey]: zone } } : {}),
            affinity: affinityOf(selector, blueprint),
            topologySpreadConstraints: settings.scheduling?.spreadOverZones ? [zoneSpread(selector)] : undefined,
            serviceAccountName: memberAccountName(name),
            securityContext: {
                ...restrictedPod(blueprint.userId),
                fsGroup: blueprint.userId,
                fsGroupChangePolicy: "OnRootMismatch",
            },
            terminationGracePeriodSeconds: blueprint.gracePeriodSeconds,
            initContainers: [
                agentContainer(containerNames.prepare, owner, ["prepare"], agentMounts),
                sidecar,
                ...blueprint.initContainers,
            ],
            containers: [{ ...server, ports: serverPorts, lifecycle: handOver }, ...blueprint.sidecars],
            volumes: [
                ...agentVolumes(name),
                { name: runVolumeName, emptyDir: { medium: "Memory" } },
                ...blueprint.volumes,
            ],
        },
    };
}
