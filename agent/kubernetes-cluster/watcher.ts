// The controller ignores a deletion until the operation is `terminating`, and Pulumi's delete cannot set that.
import { type Api, tolerating } from "../kubernetes/api";
import { Watched } from "../kubernetes/watch";
import { log } from "../log";
import { repeat } from "../timing";
import { annotationKeys, type ClusterResource, resourceType } from "./description";
import { failureOf, observe } from "./observe";
import { Teardown } from "./teardown";

const turnMilliseconds = 250;

async function requestTeardown(api: Api, name: string, { metadata }: ClusterResource): Promise<void> {
    const annotations = { [annotationKeys.operation]: "terminating" };
    const patch = { metadata: { resourceVersion: metadata?.resourceVersion, annotations } };
    if (await tolerating([404, 409], api.patch("kubernetesclusters", name, patch))) {
        log("set the operation to terminating");
    }
}

/** Pulumi shows an object's warnings while it waits for it to go. */
function warnOfFailure(api: Api, name: string, resource: ClusterResource): Promise<void> {
    const { group, version, kind } = resourceType;
    const message = `${failureOf(observe(resource))}. To try again, run pulumi destroy again.`;
    const now = new Date().toISOString();
    log(message);
    return api.post("events", "", {
        metadata: { generateName: `${name}.` },
        involvedObject: {
            apiVersion: `${group}/${version}`,
            kind,
            name,
            namespace: api.namespace,
            uid: resource.metadata?.uid,
        },
        type: "Warning",
        reason: "TeardownFailed",
        message,
        source: { component: "quorate" },
        firstTimestamp: now,
        lastTimestamp: now,
    });
}

export function watch(api: Api, name: string): void {
    const teardown = new Teardown();
    const watched: Watched<"kubernetesclusters"> = new Watched(api, "kubernetesclusters", name, () =>
        teardown.see(watched.value),
    );
    let warned = false;
    repeat("follow the deletion", async () => {
        const [resource, state] = [watched.value, teardown.state];
        if (resource && state === "due") await requestTeardown(api, name, resource);
        if (resource && state === "failed" && !warned) await warnOfFailure(api, name, resource);
        warned = state === "failed";
        return turnMilliseconds;
    });
}
