// A pod that runs only the agent.
import type * as k8s from "@pulumi/kubernetes";
import { agentLabel } from "../../agent/contract/metadata";
import { jobBundle } from "../../agent/contract/commands";
import type { Engine } from "../model/engine";
import type { Container, Labels, Volume } from "../model/kubernetes";
import type { ClusterValues } from "../model/settings";
import { agentChecksumKey, agentCode } from "./agent-code";
import { agentResourcesOf, agentVolumes } from "./agent-container";
import { meshAnnotations } from "./annotations";
import { placement } from "./placement";
import { updateAccountName } from "./rbac";
import { restrictedPod } from "./security";

const nobody = 65_532;

export interface AgentPod {
    metadata: { labels: Labels; annotations: Labels };
    spec: Omit<k8s.types.input.core.v1.PodSpec, "volumes" | "affinity"> & {
        volumes: Volume[];
        affinity?: k8s.types.input.core.v1.Affinity;
    };
}

export type AgentPodValues = Pick<
    ClusterValues,
    "labels" | "annotations" | "scheduling" | "registry" | "agentResources" | "platformUserIds"
>;

export function agentPod(
    cluster: string,
    bundle: string,
    values: AgentPodValues,
    spec: { restartPolicy: string; serviceAccountName: string; containers: Container[] },
): AgentPod {
    const { labels = {}, scheduling } = values;
    const annotations = { ...meshAnnotations(values), ...values.annotations };
    // The node affinity may be all that keeps a clone on the members' processor. Pod affinity is for the members alone.
    const nodeAffinity = scheduling?.affinity?.nodeAffinity;
    return {
        metadata: { labels, annotations: { ...annotations, [agentChecksumKey]: agentCode(bundle).checksum } },
        spec: {
            ...placement(values),
            ...spec,
            containers: spec.containers.map((container) => ({ resources: agentResourcesOf(values), ...container })),
            affinity: nodeAffinity && { nodeAffinity },
            securityContext: restrictedPod(values, nobody),
            volumes: agentVolumes(cluster, bundle),
        },
    };
}

/** A pod that runs the agent once. It lacks the members' labels, so no Service or PodDisruptionBudget selects it. */
export function jobPod(cluster: string, engine: Engine, values: ClusterValues, container: Container): AgentPod {
    const spec = { restartPolicy: "Never", serviceAccountName: updateAccountName(cluster), containers: [container] };
    return agentPod(
        cluster,
        jobBundle(engine.name),
        { ...values, labels: { ...values.labels, [agentLabel]: cluster } },
        spec,
    );
}
