import { posix } from "node:path";
import { mysqlContract, mysqlPaths, mysqlPort, writeTimeZones } from "../../../agent/contract/mysql";
import type { ServerPod } from "../../model/engine";
import { allocatorEnv } from "./memory";

export const socketDirectory = posix.dirname(mysqlPaths.socket);

const socketMount = { name: "quorate-socket", mountPath: socketDirectory };
const tmpMount = { name: "quorate-tmp", mountPath: "/tmp" };

/**
 * Makes the data directory if the agent asks for one, and then becomes mysqld. An init container would cost each start
 * a second. The directory gets its name only when it is whole, so nothing here ever deletes data.
 */
const startScript = `trap 'exit 143' TERM
${writeTimeZones}
if [ -e ${mysqlPaths.initializeConfig} ] && [ ! -e ${mysqlPaths.data} ]; then
    rm -rf ${mysqlPaths.initializing}
    mysqld --defaults-file=${mysqlPaths.initializeConfig} &
    wait $! && mv ${mysqlPaths.initializing} ${mysqlPaths.data} || exit
fi
exec mysqld --defaults-file=${mysqlPaths.config}`;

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
        command: ["sh", "-c", startScript, mysqlPaths.timeZones],
        env: allocatorEnv,
        ports: [{ name: "mysql", containerPort: mysqlPort }],
    },
    volumes: [
        { name: socketMount.name, emptyDir: { medium: "Memory" } },
        { name: tmpMount.name, emptyDir: {} },
    ],
    serverMounts: [socketMount, tmpMount],
    serverFiles: { "/usr/local/sbin/mysql": mysqlPaths.client },
    agentMounts: [socketMount, tmpMount],
};
