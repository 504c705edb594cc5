import type * as k8s from "@pulumi/kubernetes";
import { annotations, type Description, type EtcdDescription, type MysqlDescription } from "../../agent/description";
import { agentChecksumKey } from "../cluster/agent";
import { canonicalJson } from "../cluster/checksum";

export type Members = Pick<k8s.types.output.apps.v1.StatefulSet, "metadata" | "spec">;
type Template = Members["spec"]["template"];
type AnyDescription = Description & Partial<Pick<EtcdDescription, "clientTls"> & Pick<MysqlDescription, "settings">>;

const differ = (a: unknown, b: unknown): boolean => canonicalJson(a) !== canonicalJson(b);

const causes: Record<string, (template: Template) => unknown> = {
    "the image changes": ({ spec }) => spec.containers[0]?.image,
    "the agent's image or the pull secrets change": ({ spec }) => [
        spec.initContainers[0]?.image,
        spec.imagePullSecrets,
    ],
    "resources change": ({ spec }) => spec.containers[0]?.resources,
    "etcd's flags or quota change": ({ metadata }) => metadata.annotations["quorate/config-checksum"],
    "this release of Quorate has another agent": ({ metadata }) => metadata.annotations[agentChecksumKey],
    "triggers.restart changes": ({ metadata }) => metadata.annotations["quorate/restart"],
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
};

/** What a user should know before this change is made. */
export function restartWarning(before: Members, after: Members): string | undefined {
    const [old, next] = [before, after].map(
        ({ metadata }) => JSON.parse(metadata.annotations[annotations.description] ?? "{}") as AnyDescription,
    );
    if (!old || !next) return undefined;
    const templates = [before.spec.template, after.spec.template] as const;
    const why = Object.entries(causes).flatMap(([cause, read]) =>
        differ(read(templates[0]), read(templates[1])) ? [cause] : [],
    );
    if (why.length === 0 && differ(...templates)) why.push("the pod template changes");
    // A source that is taken away stays trusted until it is retired.
    const trustedSource = old.certificates.clients[0]?.source?.secretName;
    const trust = ({ triggers, certificates }: AnyDescription): unknown => [
        triggers.rotateCa,
        triggers.retireCa,
        certificates.suppliedAuthoritySecretName,
        certificates.clients[0]?.source?.secretName ?? trustedSource,
    ];
    if (next.engine === "etcd" && differ(trust(old), trust(next))) why.push("the CAs change");

    const settings = Object.keys({ ...old.settings, ...next.settings }).filter(
        (name) => old.settings?.[name] !== next.settings?.[name],
    );
    if (why.length === 0 && settings.length === 0) return undefined;
    const cause =
        why.length > 0
            ? `, because ${why.join(" and ")}`
            : ` if mysqld cannot change ${settings.join(", ")} while it runs`;
    if (next.replicas === 1 && !next.spread) return `The only member restarts${cause}. That means downtime.`;
    const switched =
        old.clientTls !== next.clientTls ? " That means downtime for each client, until it follows tls.enabled." : "";
    return `The members restart one at a time${cause}.${switched}`;
}
