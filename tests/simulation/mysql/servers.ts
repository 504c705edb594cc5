// MySQL's servers, which start from the option files that the init container wrote.
import { mysqlContract, mysqlPaths, mysqlPort } from "../../../agent/contract/mysql";
import { mysqlEngine } from "../../../agent/engines/mysql";
import { emptyLog } from "../model/log";
import type { Exit, Member } from "../model/member";
import { Process } from "../model/scheduler";
import { passwordsSecretName } from "../model/stack";
import type { Servers, World } from "../model/world";
import { notSimulated } from "../ports/agent";
import { GroupReplication, type Node } from "./group";
import { fakeSessions } from "./sessions";

const dataFileIn = (directory: string | undefined): string => `${directory}/mysql.ibd`;

function readOptions({ pod }: Node, path: string): Record<string, string> {
    const lines = (pod!.files.get(path) as string).matchAll(/^(\w+)(?:="(.*)")?$/gm);
    return Object.fromEntries([...lines].map(([, name, value = "ON"]) => [name, value]));
}

export function mysqlServers(world: World): Servers {
    const group = new GroupReplication(world);

    function initialize(node: Node): void {
        if (!node.pod!.files.has(mysqlPaths.initializeConfig) || node.volume.list(mysqlPaths.data).length > 0) return;
        node.volume.create(dataFileIn(mysqlPaths.data), { log: emptyLog });
        node.volume.create(`${mysqlPaths.data}/auto.cnf`, `uuid-${world.newId()}`);
    }

    function start(node: Node): Exit | undefined {
        const pod = node.pod!;
        const variables = readOptions(node, mysqlPaths.config);
        initialize(node);
        if (!node.volume.has(dataFileIn(variables.datadir)))
            return { exitCode: 1, message: "[ERROR] Failed to find valid data directory." };
        if (variables.group_replication_start_on_boot !== "OFF") notSimulated(world, "a group that starts on boot");
        const startupScript = pod.files.get(variables.init_file!) as string;
        pod.server = {
            process: new Process(world.scheduler, `${node.name} mysqld`, () => pod.frozen === true),
            node,
            uuid: node.volume.get(`${variables.datadir}/auto.cnf`) as string,
            version: pod.template.version,
            variables,
            awaitsAgent: startupScript.includes("disable_member_action('mysql_disable_super_read_only_if_primary'"),
            state: "OFFLINE",
            writable: variables.super_read_only !== "ON",
            open: variables.offline_mode !== "ON",
        };
        return undefined;
    }

    return {
        name: "mysql",
        versions: ["8.4", "9.6"],
        spec: {
            service: { host: "m-master", port: mysqlPort },
            settings: {},
            maxLagSeconds: 30,
            databases: ["app"],
            users: {},
            passwordsSecretName,
        },
        volumePath: mysqlContract.volumePath,
        dataFile: dataFileIn(`${mysqlContract.volumePath}/data`),
        gracePeriodSeconds: 300,
        engineFor: (agent) => mysqlEngine(fakeSessions(agent, group), () => notSimulated(world, "discovery")),
        holdsData: ({ marker, data }) => marker?.started === true && data !== undefined,
        status({ pod }: Node) {
            const server = pod?.server;
            const serving = server?.state === "ONLINE" && server.open && group.hasMajority(server);
            const leader = serving && server.view!.primary === server && server.writable;
            return { serving, leader, listed: server?.view?.servers.length ?? 0 };
        },
        start,
        stopping: ({ pod }: Node, cleanly) => group.leave(pod!.server!, "OFFLINE", cleanly),
        replicate: () => group.replicate(),
        write: ({ pod }: Node, random) => group.write(pod!.server!, random),
        isSelected: ({ name }) => world.api.find("pods", name)?.metadata?.labels?.role === "master",
        mayWaitFor(unsound) {
            const isBehind = ({ name }: Member) => world.lastRecord?.memberships[name]?.phase === "behind";
            const isDown = !(world.members as Node[]).some(({ pod }) => pod?.server && group.hasMajority(pod.server));
            // A join to a group that then loses its majority cannot be called off before it times out.
            const isJoining = (world.members as Node[]).some(({ pod }) => pod?.server?.joining);
            return isDown && (isJoining || unsound.some((member) => !isBehind(member)));
        },
        isUnaware: () => group.isUnaware(),
        keepsMajority: () => true,
    };
}
