import { systemClock } from "../adapters/clock";
import { InClusterApi } from "../adapters/kubernetes";
import { logToConsole } from "../adapters/process";
import type { UpdateRequest } from "../contract/kubernetes-cluster";
import { applyResource } from "../kubernetes-cluster/apply";
import { watchForDeletion } from "../kubernetes-cluster/watcher";
import { runCommand, variable } from "./wiring/run";

runCommand(() => ({ api: new InClusterApi(variable("QUORATE_NAMESPACE")), clock: systemClock, log: logToConsole }), {
    watch: { run: (ports, [name = ""]) => watchForDeletion(ports, name), endless: true },
    apply: { run: (ports, [request = ""]) => applyResource(ports, JSON.parse(request) as UpdateRequest) },
});
