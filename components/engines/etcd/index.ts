import { etcdContract, etcdPorts, type EtcdSpec } from "../../../agent/contract/etcd";
import type { Engine } from "../../model/engine";
import { etcdAlerts, etcdPanels } from "./monitoring";
import { etcdPod } from "./pod";
import { etcdRestarts } from "./restarts";

export const etcdEngine: Engine<EtcdSpec> = {
    ...etcdContract,
    title: "etcd",
    maxReplicas: 7,
    defaults: { storageSize: "8Gi", resources: { requests: { cpu: "100m", memory: "512Mi" } } },
    versions: {
        default: "3.7",
        releases: { "3.7": "3.7.5", "3.6": "3.6.18" },
        imageOf: (release) => `gcr.io/etcd-development/etcd:v${release}`,
        requiredStep: (from, to) => (to.minor > from.minor + 1 ? `${from.major}.${from.minor + 1}` : undefined),
    },
    ports: {
        client: etcdPorts.client,
        peer: etcdPorts.peer,
        sidecarMetricsName: "agent-metrics",
        serverMetrics: [{ name: "metrics", port: etcdPorts.metrics }],
    },
    pod: etcdPod,
    restarts: etcdRestarts,
    backup: {
        usesServerTools: false,
        // etcd's programs do not use this directory. It is kept so that the Jobs' pods stay as they were released.
        serverToolsMounts: [{ name: "socket", mountPath: "/var/run/mysqld" }],
    },
    alerts: etcdAlerts,
    panels: etcdPanels,
};
