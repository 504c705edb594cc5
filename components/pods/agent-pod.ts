// A pod that runs only the agent.
import type * as k8s from "@pulumi/kubernetes";
import { jobBundle } from "../../agent/contract/commands";
import type { Engine } from "../model/engine";
import type { Container, Labels, Volume } from "../model/kubernetes";
import { agentLabel } from "../model/labels";
import type { ClusterValues } from "../model/settings";
import { agentChecksumKey, agentCode } from "./agent-code";
import { agentVolumes } from "./agent-container";
import { placement } from "./placement";
import { updateAccountName } from "./rbac";
import { restrictedPod } from "./security";

const nobody = 65_532;

export interface AgentPod {
    metadata: { labels: Labels; annotations: Labels };
    spec: Omit<k8s.types.input.core.v1.PodSpec, "volumes"> & { volumes: Volume[] };
}

export function agentPod(
    cluster: string,
    bundle: string,
    { labels = {}, annotations, ...where }: Pick<ClusterValues, "labels" | "annotations" | "scheduling" | "registry">,
    spec: Pick<k8s.types.input.core.v1.PodSpec, "restartPolicy" | "serviceAccountName" | "containers">,
): AgentPod {
    return {
        metadata: { labels, annotations: { ...annotations, [agentChecksumKey]: agentCode(bundle).checksum } },
        spec: {
            ...placement(where),
            ...spec,
            securityContext: restrictedPod(nobody),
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
