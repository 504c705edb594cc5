// The update's Job: asks the controller for whatever the spec needs, and waits for the outcome.
import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1";
import {
    annotationKeys,
    type ClusterResource,
    type UpdateRequest,
    type UpdateResult,
} from "../contract/kubernetes-cluster";
import { messageOf, onChange, TerminalError } from "../core/errors";
import type { KubernetesApi } from "../core/ports/kubernetes";
import { Stopwatch } from "../core/timing";
import { attemptOf, decide, type Step } from "./decide";
import { observe } from "./observe";
import { kubernetesClusters, type ResourcePorts } from "./resource";

const pollMilliseconds = 500;

type Action = Exclude<Step, { do: "finish" | "fail" | "wait" }>;

/** Whoever created an adopted resource still owns its spec, and Pulumi's first change would fail as a conflict. */
function disownSpec(entries: ManagedFieldsEntry[] | undefined): ManagedFieldsEntry[] | undefined {
    return entries?.map((entry) =>
        entry.manager?.startsWith("pulumi")
            ? entry
            : { ...entry, fieldsV1: { ...entry.fieldsV1, "f:spec": undefined } },
    );
}

async function act(
    { api, log }: ResourcePorts,
    { name, retry }: UpdateRequest,
    resource: ClusterResource,
    step: Action,
): Promise<void> {
    const seen = observe(resource);
    const annotations = {
        [annotationKeys.attempt]: attemptOf(seen, retry),
        ...("operation" in step ? { [annotationKeys.operation]: step.operation } : {}),
        ...(step.do === "markUnattended" ? { [annotationKeys.unattended]: "true" } : {}),
    };
    const { resourceVersion } = resource.metadata ?? {};
    const managedFields = seen.lastAttempt === undefined ? disownSpec(resource.metadata?.managedFields) : undefined;
    await api.patch(kubernetesClusters, name, { metadata: { resourceVersion, annotations, managedFields } });

    const setStatus = (status: object): Promise<unknown> => api.patch(kubernetesClusters, `${name}/status`, { status });
    if (step.do === "withdraw") await setStatus({ phase: "Running", reason: null });
    if (step.do === "request" && step.operation === "creating" && seen.reason) await setStatus({ reason: null });
    if ("operation" in step) log(`set the operation to ${step.operation}`);
}

/** Pulumi reads its outputs from a Secret that always exists, where the controller's ConfigMap may not. */
async function publish(api: KubernetesApi, { name, secretName }: UpdateRequest, phase: string): Promise<void> {
    const configMap = await api.find("configmaps", `${api.namespace}-${name}-kubeconfig`);
    const result: UpdateResult = { phase, kubeconfig: configMap?.data?.kubeconfig };
    await api.patch("secrets", secretName, { stringData: result });
}

export async function applyResource(ports: ResourcePorts, request: UpdateRequest): Promise<void> {
    const { api, clock, log } = ports;
    const { name, retry, skipAwait, timeoutSeconds } = request;
    const deadline = clock.uptimeMs() + timeoutSeconds * 1000;
    const tell = onChange((awaited) => log(`waiting for ${awaited}`));
    const stopwatch = new Stopwatch(clock);
    let lastState = "";

    /** Returns what the update waits for, or undefined once it is done. */
    const reconcile = async (): Promise<string | undefined> => {
        const resource = await api.get(kubernetesClusters, name);
        const seen = observe(resource);
        const state = `${seen.phase} ${seen.operation}`;
        const step = decide(seen, retry, stopwatch.seconds("quiet", state === lastState));
        lastState = state;
        if (step.do === "fail") throw new TerminalError(step.message);
        if (step.do === "wait" && !(skipAwait && step.takenUp)) return step.for;
        if (step.do === "wait" || step.do === "finish") return void (await publish(api, request, seen.phase));
        await act(ports, request, resource, step);
        return "the controller";
    };

    for (;;) {
        const awaited = await reconcile().catch((error: unknown) => {
            if (error instanceof TerminalError) throw error;
            return `the API server (${messageOf(error)})`;
        });
        if (awaited === undefined) return;
        if (clock.uptimeMs() > deadline) {
            throw new TerminalError(`Timed out after timeoutSeconds (${timeoutSeconds}), waiting for ${awaited}`);
        }
        tell(awaited);
        await clock.sleep(pollMilliseconds);
    }
}
