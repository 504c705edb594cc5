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

function sharedMounts(engine: Engine, readOnly: boolean): VolumeMount[] {
    return [
        { name: dataVolumeName, mountPath: engine.volumePath },
        { name: runVolumeName, mountPath: paths.run, readOnly },
    ];
}

/** A container of the server's own image, with the member's volume and the files that the agent writes for it. */
function inServerImage(engine: Engine, settings: Settings, container: Container, more: VolumeMount[] = []): Container {
    return {
        image: settings.image,
        resources: settings.resources,
        securityContext: restrictedContainer,
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [
            ...sharedMounts(engine, true),
            ...Object.entries({ "/etc/hosts": paths.hosts, ...engine.pod.serverFiles }).map(([mountPath, file]) => ({
                name: runVolumeName,
                mountPath,
                subPath: basename(file),
                readOnly: true,
            })),
            ...passwdMounts(engine, settings, runVolumeName),
            ...(engine.pod.serverMounts ?? []),
            ...more,
        ],
        ...container,
    };
}

function serverContainer(engine: Engine, { settings, additions = {} }: WorkloadSpec): Container {
    const { server, agentProbeOn } = engine.pod;
    const container = {
        ...server,
        ...(additions.env ? { env: additions.env } : {}),
        ...(agentProbeOn === "server" ? { readinessProbe: agentReadiness } : {}),
        // The sidecar answers on the metrics port, but some scrapers look only at ordinary containers.
        ports: [...server.ports, { name: engine.ports.sidecarMetricsName, containerPort: engine.metricsPort }],
        // The agent moves the leadership away first. The hook is not the sidecar's, which stops only after the server.
        lifecycle: { preStop: { httpGet: { path: probePaths.stop, port: ports.probes } } },
    };
    return inServerImage(engine, settings, container, additions.volumeMounts);
}

/** The init container that prepares the member, and the sidecar. */
function agentContainers({ name: cluster, engine }: ClusterLayout, settings: Settings): Container[] {
    const mounts = [...sharedMounts(engine, false), ...(engine.pod.agentMounts ?? [])];
    const container = (name: string, command: MemberCommand): Container => ({
        ...agentContainer(name, { cluster, registry: settings.registry }, [command], mounts),
        resources: agentResourcesOf(settings),
    });
    const sidecar: Container = {
        ...container(containerNames.sidecar, "sidecar"),
        restartPolicy: "Always",
        readinessProbe: engine.pod.agentProbeOn === "sidecar" ? agentReadiness : undefined,
        livenessProbe: {
            httpGet: { path: probePaths.alive, port: ports.probes },
            periodSeconds: 10,
            timeoutSeconds: 5,
            failureThreshold: 6,
        },
    };
    return [container(containerNames.prepare, "prepare"), sidecar];
}

export function memberPod(layout: ClusterLayout, workload: WorkloadSpec): k8s.types.input.core.v1.PodTemplateSpec {
    const { name, engine, selector } = layout;
    const { settings, additions = {} } = workload;
    const bundle = memberBundle(engine.name);
    const { userId, gracePeriodSeconds, initContainers = [], volumes = [] } = engine.pod;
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
            initContainers: [
                ...agentContainers(layout, settings),
                ...initContainers.map((container) => inServerImage(engine, settings, container)),
                ...(additions.initContainers ?? []),
            ],
            containers: [serverContainer(engine, workload), ...(additions.sidecars ?? [])],
            volumes: [
                ...agentVolumes(name, bundle),
                { name: runVolumeName, emptyDir: { medium: "Memory" } },
                ...volumes,
                ...(additions.volumes ?? []),
            ],
        },
    };
}
