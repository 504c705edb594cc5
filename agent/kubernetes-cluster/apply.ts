// The update's Job: asks the controller for whatever the spec needs, and waits for the outcome.
import type { ManagedFieldsEntry } from "kubernetes-types/meta/v1";
import type { Api } from "../kubernetes/api";
import { log, messageOf, onChange, Refusal } from "../log";
import { sleep, Stopwatch } from "../timing";
import { attemptOf, decide, type Step } from "./decide";
import { annotationKeys, type Assignment, type ClusterResource, type Result } from "./description";
import { observe } from "./observe";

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

async function act(api: Api, { name, retry }: Assignment, resource: ClusterResource, step: Action): Promise<void> {
    const seen = observe(resource);
    const annotations = {
        [annotationKeys.attempt]: attemptOf(seen, retry),
        ...("operation" in step ? { [annotationKeys.operation]: step.operation } : {}),
        ...(step.do === "markUnattended" ? { [annotationKeys.unattended]: "true" } : {}),
    };
    const { resourceVersion } = resource.metadata ?? {};
    const managedFields = seen.lastAttempt === undefined ? disownSpec(resource.metadata?.managedFields) : undefined;
    await api.patch("kubernetesclusters", name, { metadata: { resourceVersion, annotations, managedFields } });

    const setStatus = (status: object): Promise<unknown> =>
        api.patch("kubernetesclusters", `${name}/status`, { status });
    if (step.do === "withdraw") await setStatus({ phase: "Running", reason: null });
    if (step.do === "request" && step.operation === "creating" && seen.reason) await setStatus({ reason: null });
    if ("operation" in step) log(`set the operation to ${step.operation}`);
}

/** Pulumi reads its outputs from a Secret that always exists, where the controller's ConfigMap may not. */
async function publish(api: Api, { name, secretName }: Assignment, phase: string): Promise<void> {
    const configMap = await api.find("configmaps", `${api.namespace}-${name}-kubeconfig`);
    const result: Result = { phase, kubeconfig: configMap?.data?.kubeconfig };
    await api.patch("secrets", secretName, { stringData: result });
}

export async function apply(api: Api, assignment: Assignment): Promise<void> {
    const { name, retry, skipAwait, timeoutSeconds } = assignment;
    const deadline = performance.now() + timeoutSeconds * 1000;
    const tell = onChange((awaited) => log(`waiting for ${awaited}`));
    const stopwatch = new Stopwatch();
    let lastState = "";

    /** What it waits for, or undefined once it is done. */
    const turn = async (): Promise<string | undefined> => {
        const resource = await api.get("kubernetesclusters", name);
        const seen = observe(resource);
        const state = `${seen.phase} ${seen.operation}`;
        const step = decide(seen, retry, stopwatch.seconds("quiet", state === lastState));
        lastState = state;
        if (step.do === "fail") throw new Refusal(step.message);
        if (step.do === "wait" && !(skipAwait && step.takenUp)) return step.for;
        if (step.do === "wait" || step.do === "finish") return void (await publish(api, assignment, seen.phase));
        await act(api, assignment, resource, step);
        return "the controller";
    };

    for (;;) {
        const awaited = await turn().catch((error: unknown) => {
            if (error instanceof Refusal) throw error;
            return `the API server (${messageOf(error)})`;
        });
        if (awaited === undefined) return;
        if (performance.now() > deadline) {
            throw new Refusal(`Timed out after timeoutSeconds (${timeoutSeconds}), waiting for ${awaited}`);
        }
        tell(awaited);
        await sleep(pollMilliseconds);
    }
}
