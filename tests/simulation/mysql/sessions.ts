// A sidecar's connections to its own mysqld, and to a peer's.
import type { OpenSession } from "../../../agent/engines/mysql/port";
import { FenceCheck } from "../invariants/fence";
import { connectionRefused, connectionReset } from "../model/scheduler";
import { type Agent, notSimulated } from "../ports/agent";
import type { GroupReplication, Node, Server } from "./group";
import { statementFor } from "./statements";

function onceUnstalled(server: Server, run: (server: Server) => unknown): unknown {
    if (server.node.diskFault !== "stalled") return run(server);
    server.waitingStatements = (server.waitingStatements ?? 0) + 1;
    return server.process.serve((resolve) => {
        const attempt = (): unknown => {
            if (server.node.diskFault === "stalled") return server.process.setTimer(0, attempt);
            server.waitingStatements--;
            return resolve(run(server));
        };
        attempt();
    });
}

export function fakeSessions(agent: Agent, group: GroupReplication): OpenSession {
    const { world, process } = agent;
    let opened = 0;
    return (login) => {
        const isLocal = login?.host === "127.0.0.1";
        // The first session that a sidecar opens is its reconcile loop's.
        const fence = opened++ === 0 ? new FenceCheck(world) : undefined;
        let connectedTo: Server | undefined;

        function connection(): Server {
            if (connectedTo && !connectedTo.process.alive) {
                connectedTo = undefined;
                throw connectionReset;
            }
            const node = isLocal ? agent.member : world.members.find(({ pod }) => pod?.address === login?.host);
            if (!node || !(isLocal || world.inTouch(agent.member!, node))) throw connectionRefused;
            connectedTo ??= (node as Node).pod!.server;
            if (!connectedTo) throw connectionRefused;
            return connectedTo;
        }

        return {
            query(sql, timeoutMs = 10_000) {
                const statement = statementFor(sql) ?? notSimulated(world, `the statement "${sql}"`);
                const record = agent.knownRecord;
                const run = (server: Server) => statement({ world, group, server, fence, record }) ?? [];
                // A write to a stalled volume may hold the lock of the GTID sets.
                const mayWait = sql.includes("@@gtid_executed");
                return process.request<any>(
                    () => (mayWait ? onceUnstalled(connection(), run) : run(connection())),
                    timeoutMs,
                );
            },
            close: () => (connectedTo = undefined),
        };
    };
}
