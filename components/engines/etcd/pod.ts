import { etcdContract, etcdPaths, etcdPorts } from "../../../agent/contract/etcd";
import type { ServerPod } from "../../model/engine";

export const etcdPod: ServerPod = {
    userId: 65_532,
    gracePeriodSeconds: 45,
    evictsItself: true,
    agentProbeOn: "sidecar",
    server: {
        name: etcdContract.name,
        command: ["/usr/local/bin/etcd", `--config-file=${etcdPaths.config}`],
        ports: [
            { name: "client", containerPort: etcdPorts.client },
            { name: "peer", containerPort: etcdPorts.peer },
            { name: "metrics", containerPort: etcdPorts.metrics },
        ],
        readinessProbe: {
            httpGet: { path: "/readyz", port: etcdPorts.metrics },
            periodSeconds: 1,
            timeoutSeconds: 2,
            failureThreshold: 3,
        },
        // /livez needs no quorum, so an outage restarts no survivor. The delays allow a slow start or defrag.
        livenessProbe: {
            httpGet: { path: "/livez", port: etcdPorts.metrics },
            initialDelaySeconds: 300,
            periodSeconds: 10,
            timeoutSeconds: 5,
            failureThreshold: 30,
        },
    },
};
