// A restore may take any time while it makes progress, but its pod must start within `timeoutSeconds`.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { restoreStartName } from "../../agent/contract/names";
import { errorHook, withUrn } from "../lib/hooks";
import { detached, valueOf } from "../lib/outputs";
import type { ChildScope } from "../model/scope";
import type { AwaitStart } from "../pods/job";

/** The Job needs `configMap`, in which its agent tells that it has started. */
export function restoreStart(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    timeoutSeconds: pulumi.Output<number>,
): { configMap: pulumi.Resource; awaitStart: AwaitStart } {
    const [child, name] = [`${prefix}-restore`, restoreStartName(cluster)];
    const options = { parent, protect: false, retainOnDelete: false };
    // The provider takes a `waitFor` from the live object, where that of an earlier update may never come true.
    const annotations = { "pulumi.com/skipAwait": "true" };
    const configMap = new k8s.core.v1.ConfigMap(child, { metadata: { name, namespace, labels, annotations } }, options);

    const onError = errorHook(child, async () => {
        const command = `kubectl -n ${await valueOf(namespace)} describe pods -l job-name=${cluster}-update`;
        const advice = `The pod of the update's Job did not start within timeoutSeconds. For the cause, run: ${command}. If no node has enough ephemeral-storage, set restore.scratchClassName or replicateFrom.scratchClassName.`;
        await pulumi.log.error(advice, withUrn(pulumi.createUrn(child, "kubernetes:core/v1:ConfigMapPatch", parent)));
    });
    const awaitStart: AwaitStart = (uid) => {
        const waiting = {
            // Were it an input from the Job, each new Job would replace this patch.
            "pulumi.com/waitFor": detached(uid).apply((job = "") => `jsonpath={.data.started}=${job}`),
            "pulumi.com/timeoutSeconds": timeoutSeconds.apply(String),
            "pulumi.com/patchForce": "true",
        };
        return new k8s.core.v1.ConfigMapPatch(
            child,
            { metadata: { name, namespace, annotations: waiting } },
            { ...options, dependsOn: uid.apply(() => [configMap]), hooks: { onError } },
        );
    };
    return { configMap, awaitStart };
}
