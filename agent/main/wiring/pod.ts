import { randomUUID } from "node:crypto";
import { systemClock } from "../../adapters/clock";
import { localDisk } from "../../adapters/disk";
import { InClusterApi } from "../../adapters/kubernetes";
import { podNetwork } from "../../adapters/network";
import { x509Pki } from "../../adapters/pki";
import { logToConsole, termination } from "../../adapters/process";
import type { JobCommand, MemberCommand } from "../../contract/commands";
import { apiRetryLimitsMs, retrying } from "../../core/kubernetes/retry";
import { type PodContext, podContext } from "../../core/pod-context";
import { variable } from "./run";

function apiRetryLimitMs(command: string): number {
    if (command === ("sidecar" satisfies MemberCommand)) return apiRetryLimitsMs.sidecar;
    const tasks: string[] = ["back-up", "check-store", "start-base-backup"] satisfies JobCommand[];
    return tasks.includes(command) ? apiRetryLimitsMs.task : apiRetryLimitsMs.loop;
}

/** This pod's context, with the real ports. */
export function ownPodContext(command: string): PodContext {
    const identity = {
        cluster: variable("QUORATE_CLUSTER"),
        namespace: variable("QUORATE_NAMESPACE"),
        pod: variable("QUORATE_POD"),
        podUid: variable("QUORATE_POD_UID"),
        address: variable("QUORATE_POD_IP"),
    };
    return podContext(identity, {
        api: retrying(new InClusterApi(identity.namespace), systemClock, apiRetryLimitMs(command)),
        clock: systemClock,
        disk: localDisk,
        network: podNetwork,
        pki: x509Pki,
        log: logToConsole,
        randomUuid: randomUUID,
        uninterrupted: (work, limitMs) => termination.uninterrupted(work, limitMs),
        stopping: () => termination.begun,
    });
}
