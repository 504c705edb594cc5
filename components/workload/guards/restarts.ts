import type * as k8s from "@pulumi/kubernetes";
import { annotations } from "../../../agent/contract/metadata";
import type { ClusterSpec } from "../../../agent/contract/spec";
import { differ } from "../../lib/checksum";
import type { Engine } from "../../model/engine";
import { agentChecksumKey } from "../../pods/agent-code";
import { configChecksumKey, restartKey } from "../member-pod";

export type Members = Pick<k8s.types.output.apps.v1.StatefulSet, "metadata" | "spec">;
type Template = Members["spec"]["template"];

/** By the cause of a restart: the part of the pod template that shows it. */
const causesFor = ({ restarts }: Engine): Record<string, (template: Template) => unknown> => ({
    "the image changes": ({ spec }) => spec.containers[0]?.image,
    "the agent's image or the pull secrets change": ({ spec }) => [
        spec.initContainers[0]?.image,
        spec.imagePullSecrets,
    ],
    "resources change": ({ spec }) => spec.containers[0]?.resources,
    "agentResources change": ({ spec }) => spec.initContainers[0]?.resources,
    "platformUserIds changes": ({ spec }) => spec.securityContext.runAsUser === undefined,
    [restarts.startupConfig?.cause ?? "the configuration changes"]: ({ metadata }) =>
        metadata.annotations[configChecksumKey],
    "this release of Quorate has another agent": ({ metadata }) => metadata.annotations[agentChecksumKey],
    "triggers.restart changes": ({ metadata }) => metadata.annotations[restartKey],
    "labels change": ({ metadata }) => ({ ...metadata.labels, "app.kubernetes.io/version": undefined }),
    "annotations change": ({ metadata }) =>
        Object.entries(metadata.annotations)
            .filter(([key]) => !key.startsWith("quorate/"))
            .sort(),
    "scheduling changes": ({ spec }) => [
        spec.affinity,
        spec.nodeSelector,
        spec.tolerations,
        spec.priorityClassName,
        spec.topologySpreadConstraints,
    ],
});

export const specOf = ({ metadata }: Members): ClusterSpec =>
    JSON.parse(metadata.annotations[annotations.spec] ?? "{}") as ClusterSpec;

export const hibernationWarning =
    "hibernate is true, so every member stops, and clients lose service until it is removed. The volumes are kept.";

/** The warning for a preview, if this change to the StatefulSet stops or restarts the members. */
export function restartWarning(engine: Engine, before: Members, after: Members): string | undefined {
    const [slept, sleeps] = [specOf(before).hibernate, specOf(after).hibernate];
    if (sleeps)
        return slept ? "The cluster hibernates, so this change takes effect when it wakes." : hibernationWarning;
    if (slept) return undefined;
    const [old, next] = [before.spec.template, after.spec.template];
    const causes = Object.entries(causesFor(engine)).flatMap(([cause, read]) =>
        differ(read(old), read(next)) ? [cause] : [],
    );
    if (causes.length === 0 && differ(old, next)) causes.push("the pod template changes");
    const spec = specOf(after);
    const { cause, condition, consequence } = engine.restarts.predict(specOf(before), spec);
    if (cause) causes.push(cause);
    if (causes.length === 0 && !condition) return undefined;

    const why = causes.length > 0 ? `, because ${causes.join(" and ")}` : ` if ${condition}`;
    if (spec.replicas === 1 && !spec.spread) return `The only member restarts${why}. That means downtime.`;
    return `The members restart one at a time${why}.${consequence ? ` ${consequence}` : ""}`;
}
