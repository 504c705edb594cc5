// Group Replication. Unlike etcd's, its membership is in memory, and shrinks with every member that leaves.
import { isOlder } from "../../../agent/core/versions";
import type { MemberState } from "../../../agent/engines/mysql/server";
import type { Random } from "../../support/random";
import { isMost, votersIn } from "../invariants/data";
import { Violation } from "../invariants/violation";
import { stopServer } from "../model/kubelet";
import { append, emptyLog, includes, type Log } from "../model/log";
import type { Data, Member } from "../model/member";
import type { Process } from "../model/scheduler";
import type { World } from "../model/world";

export type Node = Member<Data, Server>;

export interface Server {
    process: Process;
    node: Node;
    uuid: string;
    version: string;
    /** The options of my.cnf, and what `SET GLOBAL` has changed since. */
    variables: Record<string, string>;
    /** Whether it stays read-only when it is elected, which MySQL by default does not. */
    awaitsAgent: boolean;
    state: Exclude<MemberState, "UNREACHABLE">;
    writable: boolean;
    open: boolean;
    view?: View;
    joining?: boolean;
    /** Whether it clones inside the group, and whether it does so outside. */
    cloning?: boolean;
    copying?: boolean;
    /** The last write that it voted for while recovering. Its peers can learn that from it, but it is on no disk. */
    queued?: Log;
    /** How many statements wait for its stalled volume, whether or not their clients still do. */
    waitingStatements?: number;
    /** Since when a member of its view has been out of reach. */
    troubledAt?: number;
}

interface View {
    servers: Server[];
    primary?: Server;
}

export interface ViewEntry {
    server: Server;
    state: MemberState;
    primary: boolean;
}

/** Until then a silent member still shows as ONLINE. */
const suspicionSeconds = 5;
const expulsionSeconds = suspicionSeconds + 1;
const minoritySeconds = suspicionSeconds + 10;

const logOf = ({ node }: Server): Log => node.data!.log;

export const weightOf = ({ variables }: Server): number => Number(variables.group_replication_member_weight ?? 50);

export const collectsPreemptively = ({ variables }: Server): boolean =>
    variables.group_replication_preemptive_garbage_collection === "ON";

export class GroupReplication {
    constructor(private readonly world: World) {}

    private get servers(): Server[] {
        return (this.world.nodes as Node[]).map(({ pod }) => pod?.server).filter((server) => server !== undefined);
    }

    private inTouchWith(server: Server): Server[] {
        const { view, node } = server;
        const isNear = (other: Server): boolean => other.view === view && this.world.inTouch(node, other.node);
        return view?.servers.filter(isNear) ?? [];
    }

    private isWhole(server: Server): boolean {
        return this.inTouchWith(server).length === server.view?.servers.length;
    }

    hasMajority(server: Server): boolean {
        return server.view !== undefined && isMost(this.inTouchWith(server).length, server.view.servers.length);
    }

    private troubledSeconds({ troubledAt }: Server): number {
        return this.world.seconds - (troubledAt ?? this.world.seconds);
    }

    isUnaware(): boolean {
        return this.servers.some((server) => server.view && !this.isWhole(server));
    }

    /** The group as this server sees it. */
    viewOf(server: Server): ViewEntry[] {
        const { view } = server;
        const heard = this.troubledSeconds(server) >= suspicionSeconds ? this.inTouchWith(server) : undefined;
        const stateOf = (each: Server): MemberState =>
            heard && !heard.includes(each) ? "UNREACHABLE" : view && each.view !== view ? "ONLINE" : each.state;
        return (view?.servers ?? [server]).map((each) => ({
            server: each,
            state: stateOf(each),
            primary: each === view?.primary,
        }));
    }

    /** All that was agreed on reaches every member that stays, before a new view does. */
    private share(servers: Server[]): void {
        const online = servers.filter(({ state }) => state === "ONLINE");
        const known = servers.map((each) => (each.state === "ONLINE" ? logOf(each) : (each.queued ?? emptyLog)));
        const longest = known.reduce((a, b) => (a.length >= b.length ? a : b), emptyLog);
        for (const { node } of online) node.data!.log = longest;
    }

    private install(servers: Server[], former: Server | undefined): void {
        const online = servers.filter(({ state }) => state === "ONLINE").toSorted((a, b) => weightOf(b) - weightOf(a));
        const oldest = online.find((each) => !online.some(({ version }) => isOlder(version, each.version)));
        const view = { servers, primary: former && servers.includes(former) ? former : oldest };
        this.share(servers);
        for (const server of servers) Object.assign(server, { view, troubledAt: undefined });
        if (servers.length === 0) return;
        if (view.primary && view.primary !== former && !view.primary.awaitsAgent) view.primary.writable = true;
        const listed = servers.map((each) => each.node.name + (each === view.primary ? " (primary)" : ""));
        this.world.tell(`group: ${listed.join(", ")}`);
    }

    bootstrap(server: Server): void {
        server.state = "ONLINE";
        this.install([server], undefined);
    }

    /** A join must wait while no seed is in a group that can agree on a new view. */
    join(server: Server, seeds: Node[], clone: boolean): "joined" | "refused" | "waiting" {
        const seed = seeds
            .map(({ pod }) => pod?.server)
            .find((each) => each?.view && this.world.inTouch(server.node, each.node) && this.isWhole(each));
        if (!seed?.view?.primary) return "waiting";
        const { servers, primary } = seed.view;
        // A group refuses a member that has transactions which it lacks, or that is older than all of its own.
        if (
            server.variables.group_replication_group_name !== seed.variables.group_replication_group_name ||
            collectsPreemptively(server) !== collectsPreemptively(seed) ||
            logOf(server).length > logOf(primary).length ||
            servers.every(({ version }) => isOlder(server.version, version))
        )
            return "refused";
        Object.assign(server, { state: "RECOVERING", cloning: clone, queued: undefined });
        this.install([...servers, server], primary);
        return "joined";
    }

    /** Only a group with a majority can take note of it. To any other the member has merely fallen silent. */
    leave(server: Server, state: "OFFLINE" | "ERROR", cleanly = true): void {
        const { view } = server;
        const rest = cleanly && this.hasMajority(server) ? this.inTouchWith(server) : [];
        this.share(rest);
        Object.assign(server, {
            state,
            view: undefined,
            writable: false,
            troubledAt: undefined,
            open: server.open && state === "OFFLINE",
        });
        this.install(
            rest.filter((other) => other !== server),
            view?.primary,
        );
        if (view) this.world.tell(`${server.node.name}: is out of its group`);
    }

    /** Returns whether the group took the new primary. */
    makePrimary(through: Server, to: Server): boolean {
        const { view } = through;
        if (!view?.primary || to.view !== view || !this.isWhole(through)) return false;
        if (view.servers.some(({ state, version }) => state !== "ONLINE" || isOlder(version, to.version))) return false;
        if (view.primary !== to) view.primary.writable = false;
        this.install(view.servers, to);
        return true;
    }

    write(server: Server, random: Random): Log | undefined {
        if (!server.writable || !server.open || server.view?.primary !== server || !this.hasMajority(server))
            return undefined;
        const near = this.inTouchWith(server);
        const online = near.filter(({ state }) => state === "ONLINE");
        const laggard = isMost(online.length - 1, server.view.servers.length) ? random.pick(online) : undefined;
        const holders = online.filter((each) => each === server || each !== laggard);
        const voters = votersIn(this.world, this.world.record);
        const present = voters.filter((voter) => online.some(({ node }) => node === voter));
        const log = append(logOf(server), !isMost(present.length, voters.length));
        for (const { node } of holders) node.data!.log = log;
        for (const each of near) if (each.state === "RECOVERING") each.queued = log;
        return log;
    }

    private catchUp(server: Server): void {
        const donor = server.view!.primary;
        if (!donor) return this.leave(server, "ERROR");
        if (!includes(logOf(donor), logOf(server))) {
            throw new Violation(
                "the members agree",
                `${server.node.name} has other transactions under the group's numbers.`,
            );
        }
        const cloned = server.cloning && logOf(donor).length > 0;
        server.node.data!.log = logOf(donor);
        if (cloned) {
            stopServer(this.world, server.node, { exitCode: 0, message: "a clone ends with a restart" });
        } else {
            server.state = "ONLINE";
            this.world.tell(`${server.node.name}: is online`);
        }
    }

    replicate(): void {
        for (const server of this.servers) {
            if (!server.view) continue;
            if (this.isWhole(server)) {
                server.troubledAt = undefined;
                if (server.state === "RECOVERING") this.catchUp(server);
                else if (server === server.view.primary) this.share(server.view.servers);
                continue;
            }
            server.troubledAt ??= this.world.seconds;
            if (server.node.pod!.frozen) continue;
            if (this.hasMajority(server)) {
                if (this.troubledSeconds(server) >= expulsionSeconds)
                    this.install(this.inTouchWith(server), server.view.primary);
            } else if (this.troubledSeconds(server) >= minoritySeconds) this.leave(server, "ERROR");
        }
    }
}
