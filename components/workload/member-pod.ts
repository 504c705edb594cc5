import type * as k8s from "@pulumi/kubernetes";
import { basename } from "node:path/posix";
import { clusterLabel } from "../../agent/contract/metadata";
import { memberBundle, type MemberCommand } from "../../agent/contract/commands";
import { containerNames } from "../../agent/contract/names";
import { paths } from "../../agent/contract/paths";
import { ports, probePaths } from "../../agent/contract/ports";
import { checksum } from "../lib/checksum";
import type { Engine } from "../model/engine";
import type { Container, VolumeMount } from "../model/kubernetes";
import type { ClusterLayout } from "../model/layout";
import type { Settings } from "../model/settings";
import type { WorkloadSpec } from "../model/workload";
import { agentChecksumKey, agentCode } from "../pods/agent-code";
import { agentContainer, agentResourcesOf, agentVolumes } from "../pods/agent-container";
import { expendableVolumes, meshAnnotations } from "../pods/annotations";
import { memberAccountName } from "../pods/rbac";
import { passwdMounts, restrictedContainer, restrictedPod } from "../pods/security";
import { memberScheduling } from "./scheduling";

export const dataVolumeName = "data";
export const configChecksumKey = "quorate/config-checksum";
export const restartKey = "quorate/restart";
const runVolumeName = "quorate-run";

const agentReadiness: k8s.types.input.core.v1.Probe = {
    httpGet: { path: probePaths.ready, port: ports.probes },
    periodSeconds: 1,
    // The sidecar requests little CPU, so on a busy node its answer can be seconds late.
    timeoutSeconds: 4,
    failureThreshold: 2,
};

/** The agent moves the leadership away first. The sidecar has the hook too, or it would be stopped meanwhile. */
const lifecycle = { preStop: { httpGet: { path: probePaths.stop, port: ports.probes } } };

function sharedMounts(engine: Engine, readOnly: boolean): VolumeMount[] {
    return [
        { name: dataVolumeName, mountPath: engine.volumePath },
        { name: runVolumeName, mountPath: paths.run, readOnly },
    ];
}

function serverContainer(engine: Engine, { settings, additions = {} }: WorkloadSpec): Container {
    const { server, agentProbeOn, serverFiles, serverMounts = [] } = engine.pod;
    return {
        image: settings.image,
        resources: settings.resources,
        securityContext: restrictedContainer,
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [
            ...sharedMounts(engine, true),
            ...Object.entries({ "/etc/hosts": paths.hosts, ...serverFiles }).map(([mountPath, file]) => ({
                name: runVolumeName,
                mountPath,
                subPath: basename(file),
                readOnly: true,
            })),
            ...passwdMounts(engine, settings, runVolumeName),
            ...serverMounts,
            ...(additions.volumeMounts ?? []),
        ],
        ...server,
        ...(additions.env ? { env: additions.env } : {}),
        ...(agentProbeOn === "server" ? { readinessProbe: agentReadiness } : {}),
        // The sidecar answers on the metrics port. It is declared here, since a scrape's `container` label follows that.
        ports: [...server.ports, { name: engine.ports.sidecarMetricsName, containerPort: engine.metricsPort }],
        lifecycle,
    };
}

/** The sidecar is no native one, since the kubelet would then start the server a second after it. */
function agentContainers(
    { name: cluster, engine }: ClusterLayout,
    settings: Settings,
): Record<"prepare" | "sidecar", Container> {
    const mounts = [...sharedMounts(engine, false), ...(engine.pod.agentMounts ?? [])];
    const container = (name: string, command: MemberCommand): Container => ({
        ...agentContainer(name, { cluster, registry: settings.registry }, [command], mounts),
        resources: agentResourcesOf(settings),
    });
    const sidecar: Container = {
        ...container(containerNames.sidecar, "sidecar"),
        readinessProbe: engine.pod.agentProbeOn === "sidecar" ? agentReadiness : undefined,
        livenessProbe: {
            httpGet: { path: probePaths.alive, port: ports.probes },
            periodSeconds: 10,
            timeoutSeconds: 5,
            failureThreshold: 6,
        },
        lifecycle,
    };
    return { prepare: container(containerNames.prepare, "prepare"), sidecar };
}

export function memberPod(layout: ClusterLayout, workload: WorkloadSpec): k8s.types.input.core.v1.PodTemplateSpec {
    const { name, engine, selector } = layout;
    const { settings, additions = {} } = workload;
    const bundle = memberBundle(engine.name);
    const { userId, gracePeriodSeconds, volumes = [] } = engine.pod;
    const { prepare, sidecar } = agentContainers(layout, settings);
    return {
        metadata: {
            labels: { ...workload.labels, ...workload.podLabels, ...selector, [clusterLabel]: name },
            annotations: {
                ...meshAnnotations(settings),
                ...expendableVolumes(volumes),
                ...settings.annotations,
                "kubectl.kubernetes.io/default-container": engine.name,
                [agentChecksumKey]: agentCode(bundle).checksum,
                [configChecksumKey]: checksum(engine.restarts.startupConfig?.of(workload.spec) ?? {}),
                ...(settings.triggers?.restart ? { [restartKey]: settings.triggers.restart } : {}),
            },
        },
        spec: {
            ...memberScheduling(selector, workload),
            serviceAccountName: memberAccountName(name),
            securityContext: restrictedPod(settings, userId, userId),
            terminationGracePeriodSeconds: gracePeriodSeconds,
            initContainers: [prepare, ...(additions.initContainers ?? [])],
            containers: [serverContainer(engine, workload), ...(additions.sidecars ?? []), sidecar],
            volumes: [
                ...agentVolumes(name, bundle),
                { name: runVolumeName, emptyDir: { medium: "Memory" } },
                ...volumes,
                ...(additions.volumes ?? []),
            ],
        },
    };
}
