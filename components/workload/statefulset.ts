import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { annotations, clusterLabel } from "../../agent/contract/metadata";
import { canonicalJson, checksum } from "../lib/checksum";
import { mistake } from "../lib/validation/problems";
import type { ClusterLayout } from "../model/layout";
import type { WorkloadSpec } from "../model/workload";
import { memberHooks } from "./guards/member-hooks";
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

export function revisionOf(layout: ClusterLayout, workload: WorkloadSpec): string {
    return checksum([workload.spec, memberPod(layout, workload)]);
}

/** Kubernetes allows all of an object's annotations 256 KiB. */
const maxSpecBytes = 240_000;

function specText(layout: ClusterLayout, workload: WorkloadSpec): string {
    const text = canonicalJson({ ...workload.spec, revision: revisionOf(layout, workload) });
    const bytes = Buffer.byteLength(text);
    if (bytes <= maxSpecBytes) return text;
    throw mistake(
        `The users, databases and settings of ${layout.name} take ${bytes} bytes together, and at most ${maxSpecBytes} fit. Give fewer.`,
    );
}

export function createStatefulSet(
    child: string,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    opts: pulumi.CustomResourceOptions & { parent: pulumi.Resource },
): k8s.apps.v1.StatefulSet {
    const { name, namespace, selector, firstOrdinal } = layout;
    const storage = workload.apply(({ settings }) => settings.storage);
    const revision = workload.apply((resolved) => revisionOf(layout, resolved));
    const metadata = {
        name,
        namespace,
        labels: workload.apply(({ labels, podLabels }) => ({ ...labels, ...podLabels, [clusterLabel]: name })),
        annotations: {
            [annotations.spec]: workload.apply((resolved) => specText(layout, resolved)),
            [revisionKey]: revision,
            // This condition holds at once. Pulumi's own wait blocks on broken pods, and skipAwait would skip the wait
            // on delete too. It must not hold for the earlier object, which the provider's cache may still have:
            // Pulumi would record that object, and then take a revert for no change.
            "pulumi.com/waitFor": revision.apply((id) => `jsonpath={.metadata.annotations['${revisionKey}']}=${id}`),
        },
    };
    // There is no `replicas`: the agent sets it, after each member has been removed from the quorum.
    const spec: k8s.types.input.apps.v1.StatefulSetSpec = {
        serviceName: layout.headlessService,
        selector: { matchLabels: selector },
        podManagementPolicy: "Parallel",
        updateStrategy: { type: "OnDelete" },
        ordinals: firstOrdinal === 0 ? undefined : { start: firstOrdinal },
        persistentVolumeClaimRetentionPolicy: {
            whenDeleted: storage.apply(({ retain }) => (retain ? "Retain" : "Delete")),
            whenScaled: "Retain",
        },
        template: workload.apply((resolved) => memberPod(layout, resolved)),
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
            protect: layout.protect,
            hooks: memberHooks(opts.parent, layout),
        },
    );
}
