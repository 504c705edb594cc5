// The controller ignores a deletion until the operation is `terminating`, and Pulumi's delete cannot set that.
import { annotationKeys, type ClusterResource, resourceType } from "../contract/kubernetes-cluster";
import { createEvent } from "../core/kubernetes/events";
import { ObjectWatch } from "../core/kubernetes/watch";
import { tolerating } from "../core/ports/kubernetes";
import { repeat } from "../core/timing";
import { failureOf, observe } from "./observe";
import { kubernetesClusters, type ResourcePorts } from "./resource";
import { Teardown } from "./teardown";

const pollMilliseconds = 250;

async function requestTeardown(
    { api, log }: ResourcePorts,
    name: string,
    { metadata }: ClusterResource,
): Promise<void> {
    const annotations = { [annotationKeys.operation]: "terminating" };
    const patch = { metadata: { resourceVersion: metadata?.resourceVersion, annotations } };
    if (await tolerating([404, 409], api.patch(kubernetesClusters, name, patch))) {
        log("set the operation to terminating");
    }
}

/** Pulumi shows an object's warnings while it waits for it to go. */
function warnOfFailure(ports: ResourcePorts, name: string, resource: ClusterResource): Promise<void> {
    const { group, version, kind } = resourceType;
    const message = `${failureOf(observe(resource))}. To try again, run pulumi destroy again.`;
    ports.log(message);
    const { namespace } = ports.api;
    const subject = { apiVersion: `${group}/${version}`, kind, name, namespace, uid: resource.metadata?.uid };
    return createEvent(ports, subject, "TeardownFailed", message);
}

export function watchForDeletion(ports: ResourcePorts, name: string): void {
    const teardown = new Teardown();
    const watched: ObjectWatch<typeof kubernetesClusters> = new ObjectWatch(ports, kubernetesClusters, name, () =>
        teardown.see(watched.value),
    );
    let warned = false;
    repeat(ports, "follow the deletion", async () => {
        const [resource, state] = [watched.value, teardown.state];
        if (resource && state === "due") await requestTeardown(ports, name, resource);
        if (resource && state === "failed" && !warned) await warnOfFailure(ports, name, resource);
        warned = state === "failed";
        return pollMilliseconds;
    });
}
