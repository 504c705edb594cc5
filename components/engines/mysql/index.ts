import { mysqlContract, type MysqlJobCommand, mysqlPort, type MysqlSpec } from "../../../agent/contract/mysql";
import type { Engine } from "../../model/engine";
import { databaseName, tableName } from "./database-name";
import { mysqlAlerts, mysqlPanels } from "./monitoring";
import { mysqlPod, socketDirectory } from "./pod";
import { recoveryTargetRule } from "./recovery-target";
import { mysqlRestarts } from "./restarts";
import { replicationWarnings } from "./warnings";

export const mysqlEngine: Engine<MysqlSpec> = {
    ...mysqlContract,
    title: "MySQL",
    maxReplicas: 9,
    defaults: {
        storageSize: "20Gi",
        resources: { requests: { cpu: "200m", memory: "2Gi" }, limits: { memory: "2Gi" } },
    },
    versions: {
        default: "8.4",
        releases: { "8.4": "8.4.10", "9.6": "9.6.0", "9.7": "9.7.1" },
        acceptsUnpinned: (minor) => minor.startsWith("9."),
        imageOf: (release) => `docker.io/library/mysql:${release}`,
        requiredStep: (from, to) => (to.major > from.major + 1 ? `${from.major + 1}.x` : undefined),
    },
    ports: { client: mysqlPort, peer: mysqlPort, sidecarMetricsName: "prometheus", serverMetrics: [] },
    pod: mysqlPod,
    restarts: mysqlRestarts,
    warnings: replicationWarnings,
    backup: {
        usesServerTools: true,
        // With the usual CPU request, a pod that runs mysqld would hardly get a turn on a busy node.
        serverToolsRequests: { cpu: "100m", memory: "768Mi" },
        serverToolsLeastMemory: "512Mi",
        serverToolsMounts: [{ name: "socket", mountPath: socketDirectory }],
        nameRules: { database: databaseName, table: tableName },
        logShipping: {
            name: "binlogs",
            logName: "binary log",
            command: "ship-logs" satisfies MysqlJobCommand,
            untilRule: recoveryTargetRule,
        },
    },
    alerts: mysqlAlerts,
    panels: mysqlPanels,
};
