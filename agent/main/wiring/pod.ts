import { randomUUID } from "node:crypto";
import { systemClock } from "../../adapters/clock";
import { localDisk } from "../../adapters/disk";
import { InClusterApi } from "../../adapters/kubernetes";
import { podNetwork } from "../../adapters/network";
import { x509Pki } from "../../adapters/pki";
import { logToConsole, uninterrupted } from "../../adapters/process";
import { type PodContext, podContext } from "../../core/pod-context";
import { variable } from "./run";

/** This pod's context, with the real ports. */
export function ownPodContext(): PodContext {
    const identity = {
        cluster: variable("QUORATE_CLUSTER"),
        namespace: variable("QUORATE_NAMESPACE"),
        pod: variable("QUORATE_POD"),
        podUid: variable("QUORATE_POD_UID"),
        address: variable("QUORATE_POD_IP"),
    };
    return podContext(identity, {
        api: new InClusterApi(identity.namespace),
        clock: systemClock,
        disk: localDisk,
        network: podNetwork,
        pki: x509Pki,
        log: logToConsole,
        randomUuid: randomUUID,
        uninterrupted,
    });
}
