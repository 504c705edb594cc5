import type { Container, ContainerStatus, Pod, PodCondition } from "kubernetes-types/core/v1";
import { annotations } from "../../contract/metadata";
import { causeInLog } from "../server-log";

export interface Crash {
    count: number;
    exitCode: number;
    message: string;
}

/** What the kubelet says of a member's pod. */
export interface PodSummary {
    uid: string;
    revision: string;
    scheduled: boolean;
    ready: boolean;
    terminating: boolean;
    serverRunning: boolean;
    /** Why the pod cannot run, if that is unlikely to pass without a change. */
    fault?: string;
    /** The container that keeps exiting, if that is the fault. */
    crashing?: { container: string; exitCode: number };
    /** What holds the pod up, in the scheduler's or the agent's words. */
    state?: string;
}

const pullErrors = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"];
const startErrors = ["CreateContainerConfigError", "CreateContainerError"];

/** The sidecar of an earlier release is among the init containers. */
export const containersOf = ({ spec }: Pod): Container[] => [
    ...(spec?.initContainers ?? []),
    ...(spec?.containers ?? []),
];

export function statusesOf(pod: Pod | undefined): ContainerStatus[] {
    return [...(pod?.status?.initContainerStatuses ?? []), ...(pod?.status?.containerStatuses ?? [])];
}

/** How a container that is now down last failed, and how often it has stopped. */
export function crashOf(pod: Pod | undefined, container: string): Crash | undefined {
    const status = statusesOf(pod).find(({ name }) => name === container);
    if (!status || status.state?.running) return undefined;
    const ended = status.state?.terminated ?? status.lastState?.terminated;
    if (!ended || (ended.exitCode === 0 && status.state?.waiting?.reason !== "CrashLoopBackOff")) return undefined;
    const message = ended.reason === "OOMKilled" ? "it ran out of memory; raise its memory limit" : ended.message;
    return { count: status.restartCount + 1, exitCode: ended.exitCode, message: message ?? ended.reason ?? "" };
}

/** The cause, the fix and the evidence, a line each. `argument` gives the container's program its options. */
export function explainCrash(
    cause: string,
    { container, exitCode }: NonNullable<PodSummary["crashing"]>,
    argument?: string,
): string {
    const fix = argument ? [`If ${argument} caused this, correct it and run pulumi up again.`] : [];
    return [cause, ...fix, `The container ${container} keeps exiting with code ${exitCode}.`].join("\n");
}

function faultOf(pod: Pod): Pick<PodSummary, "fault" | "crashing"> {
    for (const { name, image, state } of statusesOf(pod)) {
        const { reason = "", message = "" } = state?.waiting ?? {};
        if (pullErrors.includes(reason)) return { fault: `cannot pull the image ${image} (${reason}): ${message}` };
        if (startErrors.includes(reason))
            return { fault: `cannot start the container ${name} (${reason}): ${message}` };
        const crash = crashOf(pod, name);
        if (crash && crash.count > 1) {
            const fault = causeInLog(crash.message) || "it stops with no message";
            return { fault, crashing: { container: name, exitCode: crash.exitCode } };
        }
    }
    return { fault: pod.metadata?.annotations?.[annotations.fault] };
}

export function revisionOf(pod: Pod | undefined): string {
    return pod?.metadata?.labels?.["controller-revision-hash"] ?? "";
}

export function imageOf(pod: Pick<Pod, "spec"> | undefined, container: string): string | undefined {
    return pod?.spec?.containers?.find(({ name }) => name === container)?.image;
}

export function isRunning(pod: Pod | undefined, container: string): boolean {
    return statusesOf(pod).some(({ name, state }) => name === container && state?.running);
}

export function isTerminating(pod: Pod | undefined): boolean {
    return pod?.metadata?.deletionTimestamp !== undefined;
}

export const conditionOf = (pod: Pod | undefined, wanted: string): PodCondition | undefined =>
    pod?.status?.conditions?.find(({ type }) => type === wanted);

export const isReady = (pod: Pod | undefined): boolean => conditionOf(pod, "Ready")?.status === "True";

/** Whether the pod is ready, and is not about to stop. */
export const staysReady = (pod: Pod | undefined): boolean => isReady(pod) && !isTerminating(pod);

export function summaryOf(pod: Pod, serverContainer: string): PodSummary {
    const conditions = pod.status?.conditions ?? [];
    const unscheduled = conditions.find(({ type, status }) => type === "PodScheduled" && status === "False");
    return {
        uid: pod.metadata?.uid ?? "",
        revision: revisionOf(pod),
        scheduled: !unscheduled,
        ready: isReady(pod),
        terminating: isTerminating(pod),
        serverRunning: isRunning(pod, serverContainer),
        ...faultOf(pod),
        state: unscheduled ? `not scheduled: ${unscheduled.message}` : pod.metadata?.annotations?.[annotations.state],
    };
}
