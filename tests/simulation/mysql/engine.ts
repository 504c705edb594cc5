// Follows agent/mysql/prepare.ts, supervisor.ts and actions.ts.
import { isOlder } from "../../../agent/core/versions";
import { isInQuorum, mysqlRollout, type MysqlStatus, type MysqlStep } from "../../../agent/engines/mysql/decide";
import type { ServerState } from "../../../agent/engines/mysql/server";
import { isMost, Violation } from "../model/invariants";
import { emptyLog } from "../model/log";
import type { Pass } from "../model/process";
import { handOver, seatOf } from "../model/sidecar";
import type { Engine, Member, World } from "../model/world";
import { GroupReplication, type Node } from "./group";

const holdsData = ({ marker, data }: Member): boolean => marker?.started === true && data !== undefined;
const transactionsOf = ({ data }: Node): string => (data?.log.length ? `group:1-${data.log.length}` : "");
const isServing = (server: ServerState | undefined): boolean =>
    server !== undefined && isInQuorum(server) && server.open;

/** The window in which a shrunken group takes writes must close with the first step that sees it. */
function checkFence(node: Node, server: ServerState | undefined, step: MysqlStep): void {
    if (!server?.open || server.view.some(({ state }) => state === "UNREACHABLE")) return;
    const voters = Object.entries(node.pod!.sidecar!.record.memberships).filter(([, { phase }]) => phase !== "joining");
    const present = voters.filter(([voter]) => server.view.some(({ name }) => name === voter));
    const writable = step.do === "allow-writes" || (server.writable && step.do !== "fence");
    if (writable && !isMost(present.length, voters.length)) {
        throw new Violation(
            "a minority accepts no write",
            `${node.name} is writable with ${present.length} of ${voters.length}.`,
        );
    }
}

export function mysqlEngine(world: World): Engine {
    const group = new GroupReplication(world);

    function condition(node: Node): MysqlStatus {
        const server = node.pod!.server && group.read(node.pod!.server);
        const serving = isServing(server);
        return {
            serving,
            leader: serving && server!.primary && server!.writable,
            state: server?.state,
            version: server?.version,
            memberList: server?.view.map(({ name }) => name),
            position: server && node.marker!.started ? transactionsOf(node) : undefined,
        };
    }

    function* supervise(node: Node, memory: { hadWriters: boolean; queuedSeconds: number }): Pass {
        const [{ name: self }, pod, sidecar] = [node, node.pod!, node.pod!.sidecar!];
        const { record, volume } = sidecar;
        const server = pod.server && group.read(pod.server);
        memory.hadWriters ||= server?.primary === true;
        const outside = server?.state === "OFFLINE";
        const peers = outside ? world.reports<MysqlStatus>(node, record) : [];
        const silent =
            outside && !peers.some(({ serving }) => serving)
                ? Object.keys(record.memberships).filter((name) => name !== self)
                : [];
        if (outside) yield;
        if ((silent.length > 0 && !world.reachesApi(node)) || (outside && !pod.server))
            return void (sidecar.serving = false);
        const step = world.rules.decideMysql({
            self,
            memberships: record.memberships,
            isMember: record.memberships[self]?.volume === volume,
            initialMember: record.initialMembers[self] === volume,
            terminating: sidecar.terminating,
            started: node.marker!.started === true,
            initializationBroke: false,
            recoveringFrom: record.recoveringFrom,
            server,
            hungSeconds: 0,
            stalled: false,
            queuedSeconds: memory.queuedSeconds,
            hadWriters: memory.hadWriters,
            transactions: outside ? transactionsOf(node) : "",
            peers,
            lost: silent.filter(
                (name) =>
                    world.member(name).volumeInfo &&
                    world.member(name).volumeInfo!.volume !== record.memberships[name]?.volume,
            ),
        });
        sidecar.serving = isServing(server);
        checkFence(node, server, step);
        // Time passes for a member that waits for its turn, even if nothing else moves.
        const queued = step.do === "nothing" && step.state.endsWith("to join first");
        memory.queuedSeconds = queued ? memory.queuedSeconds + 5 : 0;
        if (queued) world.changes++;
        if (step.do === "nothing") return void (pod.state = step.state);
        yield;

        if (step.do === "bootstrap") {
            if (!world.reachesApi(node) || !world.swapRecord(record, record)) return;
            yield;
        }
        // A statement goes to whichever mysqld runs by now.
        const live = pod.server;
        switch (step.do) {
            case "mark-started":
                node.marker = { ...node.marker!, started: true };
                return world.changes++;
            case "leave-group":
                return live && (group.leave(live, "OFFLINE"), world.changes++);
            case "join":
                return (
                    live?.state === "OFFLINE" &&
                    group.join(
                        live,
                        step.seeds.map((seed) => world.member(seed) as Node),
                        step.clone,
                    )
                );
            case "bootstrap":
                return live?.state === "OFFLINE" && (world.tell(`${self}: starts a group`), group.bootstrap(live));
            case "end-recovery":
                return world.reachesApi(node) && world.swapRecord(record, { ...record, recoveringFrom: undefined });
            case "open":
            case "close":
                return live && ((live.open = step.do === "open"), world.changes++);
            case "allow-writes":
            case "fence":
                return live && ((live.writable = step.do === "allow-writes"), world.tell(`${self}: ${step.do}`));
            case "switchover":
                return handOver(world, node);
            case "drop-writers":
                memory.hadWriters = false;
                return world.changes++;
            default:
                throw new Error(`The model gives no cause for the step ${step.do}.`);
        }
    }

    return {
        name: "mysql",
        versions: ["8.4", "9.6"],
        recovery: mysqlRollout,
        holdsData,
        *prepare(node) {
            if (!holdsData(node)) node.data = undefined;
            yield;
            return world.reachesApi(node);
        },
        supervise(node: Node) {
            const memory = { hadWriters: false, queuedSeconds: 0 };
            return () => supervise(node, memory);
        },
        condition,
        handOver({ pod: from }: Node, { pod: to }: Node) {
            if (from?.server && to?.server && !isOlder(from.server.version, to.server.version))
                group.makePrimary(from.server, to.server);
        },
        expel(through, node: Node) {
            if (node.pod?.server && world.reaches(through, node) && !seatOf(node))
                group.leave(node.pod.server, "OFFLINE");
        },
        start(node: Node) {
            node.data ??= { log: emptyLog };
            node.pod!.server = {
                node,
                version: node.pod!.template.version,
                state: "OFFLINE",
                writable: false,
                open: false,
            };
            return undefined;
        },
        stop({ pod }: Node, cleanly) {
            if (!pod?.server) return;
            group.leave(pod.server, "OFFLINE", cleanly);
            pod.server = undefined;
        },
        replicate: () => group.replicate(),
        write: ({ pod }: Node, random) => pod?.server && group.write(pod.server, random),
        isUnaware: () => group.isUnaware(),
        keepsMajority: () => true,
    };
}
