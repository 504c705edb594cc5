// Group Replication. Unlike etcd's, its membership is in memory, and shrinks with every member that leaves.
import { isOlder } from "../../../agent/core/versions";
import type { MemberState, ServerState } from "../../../agent/engines/mysql/server";
import type { Random } from "../../support/random";
import { isMost, Violation } from "../model/invariants";
import { append, emptyLog, includes, type Log } from "../model/log";
import type { Data, Member, World } from "../model/world";

export type Node = Member<Data, Server>;

export interface Server {
    node: Node;
    version: string;
    state: Exclude<MemberState, "UNREACHABLE">;
    writable: boolean;
    open: boolean;
    view?: View;
    cloning?: boolean;
    /** The last write that it voted for while recovering. Its peers can learn that from it, but it is on no disk. */
    queued?: Log;
    /** Since when a member of its view has been out of reach. */
    troubledAt?: number;
}

interface View {
    servers: Server[];
    primary?: Server;
}

/** Until then a silent member still shows as ONLINE. After it a majority expels it. */
const suspicionSeconds = 5;
const minoritySeconds = suspicionSeconds + 10;

const logOf = ({ node }: Server): Log => node.data!.log;

export class GroupReplication {
    constructor(private readonly world: World) {}

    private get servers(): Server[] {
        return (this.world.members as Node[]).map(({ pod }) => pod?.server).filter((server) => server !== undefined);
    }

    private inTouchWith(server: Server): Server[] {
        const { view, node } = server;
        const isNear = (other: Server): boolean => other.view === view && this.world.reaches(node, other.node);
        return view?.servers.filter(isNear) ?? [];
    }

    private isWhole(server: Server): boolean {
        return this.inTouchWith(server).length === server.view?.servers.length;
    }

    private hasMajority(server: Server): boolean {
        return server.view !== undefined && isMost(this.inTouchWith(server).length, server.view.servers.length);
    }

    private troubledSeconds({ troubledAt }: Server): number {
        return this.world.seconds - (troubledAt ?? this.world.seconds);
    }

    isUnaware(): boolean {
        return this.servers.some((server) => server.view && !this.isWhole(server));
    }

    read(server: Server): ServerState {
        const { state, writable, open, version, view } = server;
        const heard = this.troubledSeconds(server) >= suspicionSeconds ? this.inTouchWith(server) : undefined;
        const members = (view?.servers ?? [server]).map((each) => ({
            name: each.node.name,
            uuid: each.node.name,
            state:
                heard && !heard.includes(each)
                    ? ("UNREACHABLE" as const)
                    : view && each.view !== view
                      ? ("ONLINE" as const)
                      : each.state,
            primary: each === view?.primary,
        }));
        return { state, primary: view?.primary === server, writable, open, version: `${version}.0`, view: members };
    }

    /** All that was agreed on reaches every member that stays, before a new view does. */
    private share(servers: Server[]): void {
        const online = servers.filter(({ state }) => state === "ONLINE");
        const known = servers.map((each) => (each.state === "ONLINE" ? logOf(each) : (each.queued ?? emptyLog)));
        const longest = known.reduce((a, b) => (a.length >= b.length ? a : b), emptyLog);
        for (const { node } of online) node.data!.log = longest;
    }

    private install(servers: Server[], former: Server | undefined): void {
        const online = servers.filter(({ state }) => state === "ONLINE");
        const oldest = online.find((each) => !online.some(({ version }) => isOlder(version, each.version)));
        const view = { servers, primary: former && servers.includes(former) ? former : oldest };
        this.share(servers);
        for (const server of servers) Object.assign(server, { view, troubledAt: undefined });
        if (servers.length === 0) return;
        const listed = servers.map((each) => each.node.name + (each === view.primary ? " (primary)" : ""));
        this.world.tell(`group: ${listed.join(", ")}`);
    }

    bootstrap(server: Server): void {
        server.state = "ONLINE";
        this.install([server], undefined);
    }

    join(server: Server, seeds: Node[], clone: boolean): void {
        const seed = seeds
            .map(({ pod }) => pod?.server)
            .find((each) => each?.view && this.world.reaches(server.node, each.node) && this.isWhole(each));
        if (!seed?.view?.primary) return;
        const { servers, primary } = seed.view;
        // A group refuses a member that has transactions which it lacks, or that is older than all of its own.
        if (
            logOf(server).length > logOf(primary).length ||
            servers.every(({ version }) => isOlder(server.version, version))
        )
            return;
        Object.assign(server, { state: "RECOVERING", cloning: clone, queued: undefined });
        this.install([...servers, server], primary);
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

    makePrimary(from: Server, to: Server): void {
        const { view } = from;
        if (from === to || view?.primary !== from || to.view !== view || to.state !== "ONLINE" || !this.isWhole(from))
            return;
        from.writable = false;
        this.install(view.servers, to);
    }

    write(server: Server, random: Random): Log | undefined {
        if (!server.writable || !server.open || server.view?.primary !== server || !this.hasMajority(server))
            return undefined;
        const near = this.inTouchWith(server);
        const online = near.filter(({ state }) => state === "ONLINE");
        const laggard = isMost(online.length - 1, server.view.servers.length) ? random.pick(online) : undefined;
        const holders = online.filter((each) => each === server || each !== laggard);
        const memberships = Object.entries(this.world.record?.memberships ?? {}).filter(
            ([, { phase }]) => phase !== "joining",
        );
        const present = memberships.filter(([name]) => online.some(({ node }) => node.name === name));
        const log = append(logOf(server), !isMost(present.length, memberships.length));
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
            // A clone ends with a restart.
            this.leave(server, "OFFLINE");
            server.node.pod!.server = undefined;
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
            if (this.hasMajority(server)) {
                if (this.troubledSeconds(server) >= suspicionSeconds)
                    this.install(this.inTouchWith(server), server.view.primary);
            } else if (this.troubledSeconds(server) >= minoritySeconds) this.leave(server, "ERROR");
        }
    }
}
