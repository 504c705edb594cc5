import { posix } from "node:path";
import { mysqlContract, mysqlPaths, mysqlPort, writeTimeZones } from "../../../agent/contract/mysql";
import { containerNames } from "../../../agent/contract/names";
import type { ServerPod } from "../../model/engine";
import { allocatorEnv } from "./memory";

export const socketDirectory = posix.dirname(mysqlPaths.socket);

const socketMount = { name: "quorate-socket", mountPath: socketDirectory };
const tmpMount = { name: "quorate-tmp", mountPath: "/tmp" };

const mysqld = (optionFile: string): string[] => ["mysqld", `--defaults-file=${optionFile}`];

export const mysqlPod: ServerPod = {
    // The stock image's `mysql` user. The agent runs as it too, which is how mysqld recognises the agent on the socket.
    userId: 999,
    needsUserName: true,
    // Flushing a large buffer pool takes minutes, and a kill would only move that time to the next start.
    gracePeriodSeconds: 300,
    agentProbeOn: "server",
    // There is no liveness probe, which could kill a recovery or a clone. The agent restarts a mysqld that hangs.
    server: {
        name: mysqlContract.name,
        command: mysqld(mysqlPaths.config),
        env: allocatorEnv,
        ports: [{ name: "mysql", containerPort: mysqlPort }],
    },
    initContainers: [
        {
            name: containerNames.initialize,
            command: [
                "sh",
                "-c",
                `${writeTimeZones}; exec "$@"`,
                mysqlPaths.timeZones,
                ...mysqld(mysqlPaths.initializeConfig),
            ],
        },
    ],
    volumes: [
        { name: socketMount.name, emptyDir: { medium: "Memory" } },
        { name: tmpMount.name, emptyDir: {} },
    ],
    serverMounts: [socketMount, tmpMount],
    serverFiles: { "/usr/local/sbin/mysql": mysqlPaths.client },
    agentMounts: [socketMount, tmpMount],
};
