import type * as k8s from "@pulumi/kubernetes";
import type { Settings } from "../model/settings";

/** The scheduling and image pull settings that the members share with the agent's other pods. */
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
