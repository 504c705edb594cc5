// etcd's consensus, with each entry committed in one stroke, on a majority and perhaps no more.
import type { Random } from "../../support/random";
import { isMost } from "../invariants/data";
import { stopServer } from "../model/kubelet";
import { append, emptyLog, type Log } from "../model/log";
import type { Data, Exit, Member } from "../model/member";
import { Process } from "../model/scheduler";
import type { World } from "../model/world";

export interface Entry {
    id: string;
    name: string;
    peerUrl: string;
    /** Only the learner of a take-over's checks has several. */
    moreUrls?: string[];
    learner: boolean;
    /** Whether the member has ever told the cluster that it runs. */
    published: boolean;
}

export interface EtcdData extends Data {
    cluster: string;
    id: string;
    index: number;
    entries: Entry[];
    removed: string[];
    /** Until then a member that has joined an old cluster applies nothing, although etcd would promote it. */
    behindUntil?: number;
}

/** How a server listens for its peers, and dials them. */
export interface PeerPort {
    scheme: string;
    shows?: "old" | "own";
    trusts: ("old" | "own")[];
}

export interface Server {
    process: Process;
    peerPort: PeerPort;
    /** A leader follows itself. */
    follows?: Server;
    /** The client port stays shut until the member has reached a majority. */
    answers?: boolean;
    defragmenting?: boolean;
}

export type Node = Member<EtcdData, Server>;

/** The part of etcd's configuration file that says how it starts. */
export interface Config {
    dataFile: string;
    state: "new" | "existing";
    members: Pick<Entry, "name" | "peerUrl">[];
    token?: string;
    force?: boolean;
    defragment: boolean;
    peerPort: PeerPort;
}

const removal: Exit = { exitCode: 1, message: "the member has been permanently removed from the cluster" };
const votersOf = (entries: Entry[]): Entry[] => entries.filter(({ learner }) => !learner);

export const isLearner = ({ data }: Node): boolean =>
    // A member that has just joined has no member list yet.
    data!.entries.find(({ id }) => id === data!.id)?.learner ?? true;

function isQuorum(nodes: Node[], entries: Entry[]): boolean {
    const voters = votersOf(entries);
    return isMost(voters.filter(({ id }) => nodes.some(({ data }) => data!.id === id)).length, voters.length);
}

function copy({ index, entries, removed, log }: EtcdData, to: Node): void {
    Object.assign(to.data!, { index, entries, removed, log });
}

export class Raft {
    /** The data of the last commit. */
    latest: EtcdData | undefined;

    constructor(private readonly world: World) {}

    private get nodes(): Node[] {
        return this.world.nodes as Node[];
    }

    private runningNear(node: Node): Node[] {
        return this.nodes.filter((other) => other.pod?.server && this.world.inTouch(node, other));
    }

    /** Those that would take this node's messages, itself included. */
    private listenersOf(node: Node): Node[] {
        const { cluster, id, entries } = node.data!;
        return this.runningNear(node).filter(
            ({ data }) =>
                data!.cluster === cluster &&
                !data!.removed.includes(id) &&
                entries.some((entry) => entry.id === data!.id),
        );
    }

    /** The ids of the peers that it has a connection to. */
    connectedTo(node: Node): string[] {
        return this.listenersOf(node).flatMap((other) => (other === node ? [] : other.data!.id));
    }

    followersOf(leader: Node): Node[] {
        return this.listenersOf(leader).filter(({ pod }) => pod!.server!.follows === leader.pod!.server);
    }

    leads(node: Node): boolean {
        const server = node.pod?.server;
        return (
            server !== undefined && server.follows === server && isQuorum(this.followersOf(node), node.data!.entries)
        );
    }

    /** The leader through which this node could read right now. */
    leaderOf(node: Node): Node | undefined {
        const follows = node.pod?.server?.follows;
        const leader = follows && this.nodes.find(({ pod }) => pod?.server === follows);
        const listed = leader?.data!.entries.some(({ id }) => id === node.data!.id);
        return leader && listed && this.world.inTouch(node, leader) && this.leads(leader) ? leader : undefined;
    }

    commit(leader: Node, change: Partial<EtcdData>, laggard?: Node): void {
        const followers = this.followersOf(leader);
        const prompt = followers.filter((node) => node === leader || node !== laggard);
        const holders = isQuorum(prompt, leader.data!.entries) ? prompt : followers;
        this.latest = { ...leader.data!, ...change, index: leader.data!.index + 1 };
        for (const node of holders) copy(this.latest, node);
        this.world.changed ||= change.entries !== undefined;
    }

    write(node: Node, random: Random): Log | undefined {
        if (!this.leads(node) || node.pod!.server!.defragmenting) return undefined;
        this.commit(node, { log: append(node.data!.log) }, random.pick(this.nodes));
        return node.data!.log;
    }

    /** etcd refuses a removal after which the members that it hears from would be no majority. */
    remove(leader: Node, entry: Entry): boolean {
        const entries = leader.data!.entries.filter(({ id }) => id !== entry.id);
        if (!isQuorum(this.followersOf(leader), entries)) return false;
        this.commit(leader, { entries, removed: [...leader.data!.removed, entry.id] });
        return true;
    }

    promote(leader: Node, id: string): boolean {
        if (!this.leads(leader) || !this.followersOf(leader).some(({ data }) => data!.id === id)) return false;
        const entries = leader.data!.entries.map((entry) => (entry.id === id ? { ...entry, learner: false } : entry));
        this.commit(leader, { entries });
        return true;
    }

    /** The leader brings its successor up to date first. */
    transfer(leader: Node, successor: Node): void {
        copy(leader.data!, successor);
        this.elect(successor);
    }

    private elect(leader: Node): void {
        for (const { pod } of this.listenersOf(leader)) pod!.server!.follows = leader.pod!.server;
        this.world.tell(`${leader.name}: leads ${leader.data!.entries.map(({ name }) => name).join(", ")}`);
    }

    private isRemoved(node: Node): boolean {
        const { cluster, id, removed } = node.data!;
        return (
            removed.includes(id) ||
            this.runningNear(node).some(({ data }) => data!.cluster === cluster && data!.removed.includes(id))
        );
    }

    private lead(leader: Node): void {
        for (const node of this.listenersOf(leader)) {
            const server = node.pod!.server!;
            if (server.follows !== leader.pod!.server || !server.answers) this.world.changed = true;
            Object.assign(server, { follows: leader.pod!.server, answers: true });
            copy(leader.data!, node);
            const { entries } = leader.data!;
            const own = entries.find(({ id }) => id === node.data!.id)!;
            if (!own.published)
                this.commit(leader, { entries: entries.with(entries.indexOf(own), { ...own, published: true }) });
        }
    }

    replicate(random: Random): void {
        const first = random.below(this.nodes.length);
        for (const node of [...this.nodes.slice(first), ...this.nodes.slice(0, first)]) {
            if (!node.pod?.server || node.pod.frozen) continue;
            const { id, index, entries } = node.data!;
            if (this.leads(node)) this.lead(node);
            else if (this.leaderOf(node)) continue;
            else if (this.isRemoved(node)) stopServer(this.world, node, removal);
            else {
                node.pod.server.follows = undefined;
                const votes = this.listenersOf(node).filter(
                    (other) => other.data!.index <= index && !this.leaderOf(other),
                );
                if (votersOf(entries).some((entry) => entry.id === id) && isQuorum(votes, entries)) this.elect(node);
            }
        }
    }

    private firstData(node: Node, { state, members, token = "", peerPort }: Config): EtcdData | string {
        const isListed = ({ name }: { name: string }): boolean => members.some((each) => each.name === name);
        const peers = this.runningNear(node).filter(isListed);
        const blank = { index: 0, removed: [], log: emptyLog };
        if (state === "new") {
            // Ids come from the name and the token, so a member that forgot its data would return under its old one.
            const id = `${node.name} ${token}`;
            if (peers.some(({ data }) => data!.entries.some((entry) => entry.id === id && entry.published))) {
                return "member has already been bootstrapped";
            }
            const entries = members.map((each) => ({
                ...each,
                id: `${each.name} ${token}`,
                learner: false,
                published: false,
            }));
            return { ...blank, cluster: token, id, entries };
        }
        const { cluster, entries } = peers[0]?.data ?? {};
        if (!cluster || !entries) return "cannot fetch cluster info from peer urls";
        if (entries.length !== members.length || !entries.every(isListed)) return "member count is unequal";
        const own = entries.find(({ name }) => name === node.name)!;
        if (!own.peerUrl.startsWith(`${peerPort.scheme}:`)) return "error validating peerURLs";
        const behindUntil = this.world.old && this.world.seconds + this.world.scheduler.random.pick([0, 0, 8]);
        return { ...blank, cluster, id: own.id, entries: [], behindUntil };
    }

    start(node: Node, config: Config): Exit | undefined {
        const data = (node.volume.get(config.dataFile) as EtcdData | undefined) ?? this.firstData(node, config);
        if (typeof data === "string") return { exitCode: 1, message: data };
        if (data.corrupt) return { exitCode: 2, message: "panic: freepages: failed to get all reachable pages" };
        node.volume.create(config.dataFile, data);
        if (config.defragment) data.fragmented = false;
        if (config.force) {
            const others = data.entries.map(({ id }) => id).filter((id) => id !== data.id);
            const entries = [
                {
                    ...config.members.find(({ name }) => name === node.name)!,
                    id: data.id,
                    learner: false,
                    published: true,
                },
            ];
            Object.assign(data, { entries, removed: [...data.removed, ...others], index: data.index + 1 });
        }
        if (this.isRemoved(node)) return removal;
        const pod = node.pod!;
        const process = new Process(this.world.scheduler, `${node.name} etcd`, () => pod.frozen === true);
        pod.server = { process, peerPort: config.peerPort };
        return undefined;
    }

    keepsMajority(without?: Member): boolean {
        if (!this.latest) return true;
        const voters = votersOf(this.latest.entries);
        const kept = voters.filter(({ id, name, published }) => {
            const { data, marker } = this.world.member(name) as Node;
            const yetToStart =
                !published && marker !== undefined && marker.volume === this.world.lastRecord?.initialMembers[name];
            return name !== without?.name && (data ? data.id === id && !data.corrupt : yetToStart);
        });
        return isMost(kept.length, voters.length);
    }
}
