// The SQL statements that mysqld understands here, and what each does.
import type { ClusterRecord } from "../../../agent/core/record";
import { isMost } from "../invariants/data";
import type { FenceCheck } from "../invariants/fence";
import { stopServer } from "../model/kubelet";
import { emptyLog } from "../model/log";
import { PortError } from "../model/scheduler";
import type { World } from "../model/world";
import { collectsPreemptively, type GroupReplication, type Node, type Server, weightOf } from "./group";

interface Query {
    world: World;
    group: GroupReplication;
    server: Server;
    /** For the reconcile loop's session. */
    fence?: FenceCheck;
    /** The newest record that the sidecar had when it sent the statement. */
    record?: ClusterRecord;
}

type Rows = object[] | Promise<object[]> | void;

const joinTimeoutSeconds = 60;

const sqlError = (errno: number, message: string): Error =>
    Object.assign(new PortError(message), { errno, sqlState: "HY000" });

function readState({ group, server, fence, record }: Query): Rows {
    const view = group.viewOf(server);
    fence?.observed(server, view, record);
    const reachable = view.filter(({ state }) => state !== "UNREACHABLE");
    if (server.view?.primary === server && isMost(reachable.length, view.length)) server.node.pod!.relabelled = false;
    return view.map((entry) => ({
        self: server.uuid,
        readOnly: Number(!server.writable),
        offline: Number(!server.open),
        version: `${server.version}.0`,
        weight: weightOf(server),
        uuid: entry.server.uuid,
        host: entry.server.variables.report_host,
        state: entry.state,
        role: entry.primary ? "PRIMARY" : "SECONDARY",
    }));
}

function readTransactions({ server: { node, variables } }: Query): Rows {
    const { length } = node.data!.log;
    return [{ executed: length > 0 ? `${variables.group_replication_group_name}:1-${length}` : "", received: null }];
}

function startGroupReplication({ world, group, server }: Query): Rows {
    const { variables, process } = server;
    if (server.state !== "OFFLINE" || server.joining || server.copying)
        throw sqlError(3093, "the group is already running");
    if (variables.group_replication_bootstrap_group === "ON") return group.bootstrap(server);

    const hosts = variables.group_replication_group_seeds?.split(",") ?? [];
    const seeds = world.members.filter(({ name }) => hosts.some((host) => host.startsWith(`${name}.`))) as Node[];
    const deadline = world.seconds + joinTimeoutSeconds;
    server.joining = true;
    return process.serve((resolve, reject) => {
        (function attempt(): unknown {
            const outcome = group.join(server, seeds, variables.group_replication_clone_threshold === "1");
            if (outcome === "waiting" && world.seconds < deadline) return process.setTimer(0, attempt);
            server.joining = false;
            return outcome === "joined" ? resolve([]) : reject(sqlError(3092, "the server could not join the group"));
        })();
    });
}

/** The member's data is gone from the start, and the donor's takes its place a round later. */
function cloneInstance({ world, server }: Query, name: string): Rows {
    const { node, process } = server;
    const donor = world.member(name);
    const isNear = (): boolean => donor.pod?.server !== undefined && world.inTouch(node, donor);
    if (server.state !== "OFFLINE" || server.copying || !isNear()) throw sqlError(3862, "the clone cannot begin");
    if (!server.writable) throw sqlError(1290, "the server is running with the --super-read-only option");
    server.copying = true;
    node.data!.log = emptyLog;
    world.changed = true;
    return process.serve((_, reject) =>
        process.setTimer(0, () => {
            server.copying = false;
            if (!isNear()) return reject(sqlError(3862, "the donor is gone"));
            node.data!.log = donor.data!.log;
            stopServer(world, node, { exitCode: 0, message: "a clone ends with a restart" });
        }),
    );
}

function setPrimary({ group, server }: Query, uuid: string): Rows {
    const successor = server.view?.servers.find((each) => each.uuid === uuid);
    if (!successor || !group.makePrimary(server, successor)) throw sqlError(3910, "the primary cannot be changed now");
}

function setWritable({ world, server, fence }: Query, writable: boolean): Rows {
    if (writable) fence?.madeWritable();
    server.writable = writable;
    world.changed = true;
}

function setVariables({ server }: Query, assignments: string): Rows {
    for (const [, name, quoted, plain] of assignments.matchAll(/GLOBAL (\w+) = (?:'(.*?)'|(\w+))/g))
        server.variables[name!] = quoted ?? plain!;
}

const statements: [pattern: RegExp, run: (query: Query, captured: string) => Rows][] = [
    [/^SELECT @@server_uuid .* performance_schema.replication_group_members /, readState],
    [/^SELECT @@gtid_executed AS executed,/, readTransactions],
    [
        /^SELECT @@version_compile_machine AS machine,/,
        ({ server }) => [{ machine: "x86_64", purged: "", preemptive: Number(collectsPreemptively(server)) }],
    ],
    [/ FROM performance_schema.replication_applier_status_by_worker /, () => [{ seconds: null }]],
    [/'Gr_last_consensus_end_timestamp'/, ({ world }) => [{ agreedAt: `second ${world.seconds}`, periodSeconds: 1 }]],

    [
        /^SET ((?:GLOBAL group_replication_(?:bootstrap_group|group_seeds|clone_threshold|member_weight|preemptive_garbage_collection) = \S+ ?)+)$/,
        setVariables,
    ],
    [/^START GROUP_REPLICATION USER = '\w+', PASSWORD = '\w+'$/, startGroupReplication],
    [/^SET GLOBAL clone_valid_donor_list = /, () => []],
    [/^CLONE INSTANCE FROM '\w+'@'([\w-]+)\./, cloneInstance],
    [/ FROM performance_schema.clone_status /, ({ server }) => (server.copying ? [{}] : [])],
    [/ FROM performance_schema.replication_connection_configuration /, () => []],
    [/ FROM performance_schema.events_stages_current /, () => []],
    [/^SHOW BINARY LOGS$/, () => []],
    [/ FROM performance_schema.metadata_locks /, () => []],
    [/^STOP GROUP_REPLICATION$/, ({ group, server }) => group.leave(server, "OFFLINE")],
    [/^SELECT group_replication_set_as_primary\('(.+)', \d+\)$/, setPrimary],

    [/^SET GLOBAL read_only = OFF$/, (query) => setWritable(query, true)],
    [/^SET GLOBAL super_read_only = OFF$/, ({ server }) => void (server.writable = true)],
    [/^SET GLOBAL super_read_only = ON$/, (query) => setWritable(query, false)],
    [
        /^SET GLOBAL offline_mode = (ON|OFF)$/,
        ({ world, server }, mode) => {
            server.open = mode === "OFF";
            world.changed = true;
        },
    ],
    [/^SELECT ID AS id FROM performance_schema.processlist /, () => [{ id: 1 }]],
    [/^KILL \d+$/, () => []],
    [/^ALTER INSTANCE RELOAD TLS$/, () => []],

    [/^SELECT 1 FROM mysql.time_zone_name /, () => [{}]],
    [/^SELECT 1 FROM information_schema.EVENTS /, () => []],
    [/^SET GLOBAL event_scheduler = /, () => []],
    [/^SELECT CONCAT.* LIMIT 20$/, () => []],
    [/^SELECT @@partial_revokes AS partial,/, () => [{ partial: 0, folded: 0 }]],
    [/^SELECT .* FROM mysql.(user|db) WHERE Host = '%'$/, () => []],
    [
        /^CREATE DATABASE IF NOT EXISTS /,
        ({ server }) => {
            if (!server.writable) throw sqlError(1290, "the server is running with the --super-read-only option");
        },
    ],
];

const known = new Map<string, (query: Query) => Rows>();

/** Undefined for a statement that is not in the table. */
export function statementFor(sql: string): ((query: Query) => Rows) | undefined {
    if (known.has(sql)) return known.get(sql);
    const line = sql.trim().replace(/\s+/g, " ");
    for (const [pattern, run] of statements) {
        const match = pattern.exec(line);
        if (match) return known.set(sql, (query) => run(query, match[1] ?? "")).get(sql);
    }
    return undefined;
}
