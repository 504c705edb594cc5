import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { agentLabel } from "../../../agent/contract/metadata";
import {
    listeners,
    proxyBundle,
    proxyCommand,
    proxyLabels,
    proxyMetricsPort,
    proxyPaths,
} from "../../../agent/contract/mysql-proxy";
import { containerNames } from "../../../agent/contract/names";
import { ports, probePaths } from "../../../agent/contract/ports";
import type { Container, Labels } from "../../model/kubernetes";
import { type ClusterLayout, possibleMembers } from "../../model/layout";
import { mirrored } from "../../model/registry";
import type { Settings } from "../../model/settings";
import type { WorkloadSpec } from "../../model/workload";
import { agentContainer, agentResourcesOf } from "../../pods/agent-container";
import { agentPod } from "../../pods/agent-pod";
import { restrictedContainer } from "../../pods/security";
import { memberScheduling } from "../../workload/scheduling";
import type { MysqlProxyArgs } from "../args";
import { configFiles, configFolder, podAddressVariable, softStopSeconds } from "./config";
import { proxyName } from "./spec";

export type ProxyValues = pulumi.Unwrap<MysqlProxyArgs>;

const stockImage = "docker.io/library/haproxy:3.0.25";

/** Each file is an annotation, so that a pod keeps its own, and a change to it restarts the pods. */
const keyOf = (file: string): string => `quorate/${file}`;
const configMount = { name: "config", mountPath: configFolder, readOnly: true };
const runMount = { name: "run", mountPath: proxyPaths.run };

/** For kube-proxy to stop sending new connections. */
const drainSeconds = 2;

export const metricsPortName = "metrics";

export const proxySelector = (cluster: string): Labels => ({ [proxyLabels.cluster]: cluster });

const liveness = (port: number): k8s.types.input.core.v1.Probe => ({
    httpGet: { path: probePaths.alive, port },
    periodSeconds: 10,
    timeoutSeconds: 5,
    failureThreshold: 3,
});

function haproxy({ image, resources }: ProxyValues, { registry }: Settings): Container {
    return {
        name: "haproxy",
        image: image ?? mirrored(stockImage, registry),
        command: ["haproxy", "-db", "-f", `${configMount.mountPath}/haproxy.cfg`],
        env: [{ name: podAddressVariable, valueFrom: { fieldRef: { fieldPath: "status.podIP" } } }],
        ports: Object.entries({ ...listeners, [metricsPortName]: proxyMetricsPort }).map(([name, containerPort]) => ({
            name,
            containerPort,
        })),
        resources: resources ?? { requests: { cpu: "100m", memory: "64Mi" }, limits: { memory: "512Mi" } },
        livenessProbe: liveness(proxyMetricsPort),
        lifecycle: { preStop: { sleep: { seconds: drainSeconds } } },
        securityContext: restrictedContainer,
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [configMount, runMount],
    };
}

/** A native sidecar, so that it goes on routing while HAProxy drains. */
function sidecar(layout: ClusterLayout, settings: Settings): Container {
    const from = { cluster: layout.name, registry: settings.registry };
    return {
        ...agentContainer(containerNames.sidecar, from, [proxyCommand, ...possibleMembers(layout)], [runMount]),
        restartPolicy: "Always",
        resources: agentResourcesOf(settings),
        readinessProbe: {
            httpGet: { path: probePaths.ready, port: ports.probes },
            periodSeconds: 1,
            timeoutSeconds: 4,
        },
        livenessProbe: liveness(ports.probes),
    };
}

export function proxyPod(
    layout: ClusterLayout,
    workload: WorkloadSpec,
    values: ProxyValues,
): k8s.types.input.core.v1.PodTemplateSpec {
    const { name: cluster } = layout;
    const { settings } = workload;
    const selector = proxySelector(cluster);
    const { metadata, spec } = agentPod(cluster, proxyBundle, settings, {
        restartPolicy: "Always",
        serviceAccountName: proxyName(cluster),
        containers: [haproxy(values, settings)],
    });
    // The user's pod affinity is for the members alone.
    const scheduling = { ...settings.scheduling, affinity: spec.affinity as pulumi.Unwrap<typeof spec.affinity> };
    const files = Object.entries(configFiles(possibleMembers(layout)));
    const items = files.map(([path]) => ({ path, fieldRef: { fieldPath: `metadata.annotations['${keyOf(path)}']` } }));
    return {
        metadata: {
            labels: { ...metadata.labels, ...selector, [agentLabel]: cluster, [proxyLabels.inService]: "yes" },
            annotations: {
                ...metadata.annotations,
                ...Object.fromEntries(files.map(([path, text]) => [keyOf(path), text])),
            },
        },
        spec: {
            ...spec,
            ...memberScheduling(selector, { ...workload, settings: { ...settings, scheduling } }),
            terminationGracePeriodSeconds: drainSeconds + softStopSeconds + 3,
            initContainers: [sidecar(layout, settings)],
            volumes: [
                ...spec.volumes,
                { name: configMount.name, downwardAPI: { items } },
                { name: runMount.name, emptyDir: { medium: "Memory" } },
            ],
        },
    };
}
