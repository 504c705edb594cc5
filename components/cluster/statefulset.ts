import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { annotations } from "../../agent/description";
import { memberHooks } from "../guards/member-hooks";
import { mistake } from "../validation/problems";
import { type Blueprint, clusterLabel, type Outline } from "./blueprint";
import { canonicalJson, checksum } from "./checksum";
import { dataVolumeName, memberPod } from "./member-pod";

/** A change to any of these would replace the StatefulSet, and so stop every member at once. */
const immutableFields = [
    "spec.volumeClaimTemplates",
    "spec.selector",
    "spec.serviceName",
    "spec.podManagementPolicy",
    "spec.revisionHistoryLimit",
];

const revisionKey = "quorate/revision";

export function revisionOf(outline: Outline, blueprint: Blueprint): string {
    return checksum([blueprint.description, memberPod(outline, blueprint)]);
}

/** Kubernetes allows all of an object's annotations 256 KiB. */
const maxDescriptionBytes = 240_000;

function descriptionText(outline: Outline, blueprint: Blueprint): string {
    const text = canonicalJson({ ...blueprint.description, revision: revisionOf(outline, blueprint) });
    const bytes = Buffer.byteLength(text);
    if (bytes <= maxDescriptionBytes) return text;
    throw mistake(
        `The users, databases and settings of ${outline.name} take ${bytes} bytes together, and at most ${maxDescriptionBytes} fit. Give fewer.`,
    );
}

export function createStatefulSet(
    child: string,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
    opts: pulumi.CustomResourceOptions & { parent: pulumi.Resource },
): k8s.apps.v1.StatefulSet {
    const { name, namespace, selector, firstOrdinal } = outline;
    const storage = blueprint.apply(({ settings }) => settings.storage);
    const revision = blueprint.apply((plan) => revisionOf(outline, plan));
    const metadata = {
        name,
        namespace,
        labels: blueprint.apply(({ labels, podLabels }) => ({ ...labels, ...podLabels, [clusterLabel]: name })),
        annotations: {
            [annotations.description]: blueprint.apply((plan) => descriptionText(outline, plan)),
            [revisionKey]: revision,
            // True at once. Pulumi's own wait blocks on broken pods, and skipAwait would skip the wait on delete too.
            // It must be false of the earlier object, which the provider's cache may still hold: Pulumi would record
            // that one, and then take a revert for no change.
            "pulumi.com/waitFor": revision.apply((id) => `jsonpath={.metadata.annotations['${revisionKey}']}=${id}`),
        },
    };
    // There is no `replicas`: the agent sets it, after each member has been removed from the quorum.
    const spec: k8s.types.input.apps.v1.StatefulSetSpec = {
        serviceName: outline.headlessService,
        selector: { matchLabels: selector },
        podManagementPolicy: "Parallel",
        updateStrategy: { type: "OnDelete" },
        ordinals: firstOrdinal === 0 ? undefined : { start: firstOrdinal },
        persistentVolumeClaimRetentionPolicy: {
            whenDeleted: storage.apply(({ retain }) => (retain ? "Retain" : "Delete")),
            whenScaled: "Retain",
        },
        template: blueprint.apply((plan) => memberPod(outline, plan)),
        volumeClaimTemplates: [
            {
                metadata: { name: dataVolumeName, labels: { [clusterLabel]: name } },
                spec: storage.apply(({ size, className }) => ({
                    accessModes: ["ReadWriteOnce"],
                    storageClassName: className,
                    resources: { requests: { storage: size } },
                })),
            },
        ],
    };
    return new k8s.apps.v1.StatefulSet(
        child,
        { metadata, spec },
        {
            ...opts,
            ignoreChanges: immutableFields,
            protect: outline.protect,
            hooks: memberHooks(opts.parent, name, namespace),
        },
    );
}
