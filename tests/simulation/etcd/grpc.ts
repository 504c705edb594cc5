// The gRPC calls that a sidecar makes to its own etcd, or to the leader's.
import type { EtcdClient, Member, Methods } from "../../../agent/engines/etcd/port";
import { isIntact } from "../invariants/data";
import { checkOldUntouched, checkPromotion } from "../invariants/take-over";
import { Violation } from "../invariants/violation";
import type { Member as Host } from "../model/member";
import { connectionRefused, PortError, silence } from "../model/scheduler";
import { type Agent, notSimulated } from "../ports/agent";
import { oldService } from "./old-cluster";
import { type Entry, isLearner, type Node, type Raft } from "./raft";

export const quotaBytes = 2 ** 29;

function spaceOf({ data }: Node): { dbSize: string; dbSizeInUse: string } {
    // A large file is near the quota, where the agent makes do with a majority.
    const [inUse, fragmented] = data!.large ? [2 ** 27, Math.round(quotaBytes * 0.85)] : [2 ** 20, 2 ** 28];
    return { dbSize: String(data!.fragmented ? fragmented : inUse), dbSizeInUse: String(inUse) };
}

/** A patch release from which the agent allows an upgrade. */
const patchRelease = 11;

const rejection = (message: string): PortError => new PortError(`etcdserver: ${message}`);
const notForLearners = rejection("rpc not supported for learner");

interface Call {
    agent: Agent;
    raft: Raft;
    node: Node;
}

type Handler<M extends keyof Methods> = (call: Call, request: Methods[M][0]) => Methods[M][1] | Promise<Methods[M][1]>;

function listOf({ data }: Node): { members: Member[] } {
    const members = data!.entries.map(({ id, name, peerUrl, moreUrls = [], learner, published }) => ({
        id,
        name: learner && !published ? "" : name,
        isLearner: learner,
        peerUrls: [peerUrl, ...moreUrls],
        clientUrls: name.startsWith("old-") ? [`http://${name}.${oldService}:2379`] : [],
    }));
    return { members };
}

function entryOf({ data }: Node, id: string): Entry {
    const entry = data!.entries.find((each) => each.id === id);
    if (!entry) throw rejection("member not found");
    return entry;
}

/** A request that needs consensus waits for as long as there is no leader. */
function throughLeader<T>({ raft, node }: Call, work: (leader: Node) => T): T | Promise<never> {
    const leader = raft.leaderOf(node);
    return leader ? work(leader) : silence();
}

const handlers: { [M in keyof Methods]?: Handler<M> } = {
    "Maintenance/Status": ({ agent, raft, node }) => ({
        header: {
            clusterId: node.data!.cluster,
            memberId: node.data!.id,
            revision: String(agent.world.seconds < (node.data!.behindUntil ?? 0) ? 0 : 1 + node.data!.log.length),
        },
        version: `${node.pod!.template.version}.${patchRelease}`,
        ...spaceOf(node),
        leader: raft.leaderOf(node)?.data!.id ?? "0",
        errors: [],
        isLearner: isLearner(node),
    }),

    "Cluster/MemberList": (call, { linearizable }) => (linearizable ? throughLeader(call, listOf) : listOf(call.node)),

    "Cluster/MemberAdd": (call, { peerUrls: [peerUrl, ...moreUrls], isLearner: learner }) =>
        throughLeader(call, (leader) => {
            const { agent, raft } = call;
            const { entries } = leader.data!;
            const connected = raft.followersOf(leader).map(({ data }) => data!.id);
            if (entries.some((each) => !each.learner && !connected.includes(each.id)))
                throw rejection("unhealthy cluster");
            if (entries.some((each) => each.peerUrl === peerUrl)) throw rejection("Peer URLs already exists");
            if (learner && entries.some((each) => each.learner)) throw rejection("too many learner members in cluster");
            const name = new URL(peerUrl!).hostname.split(".")[0]!;
            const entry = {
                id: String(agent.world.newId()),
                name,
                peerUrl: peerUrl!,
                moreUrls,
                learner,
                published: false,
            };
            raft.commit(leader, { entries: [...entries, entry] });
            return listOf(leader);
        }),

    "Cluster/MemberRemove": (call, { id }) =>
        throughLeader(call, (leader) => {
            const { world } = call.agent;
            const entry = entryOf(leader, id);
            if (!call.raft.remove(leader, entry)) throw rejection("unhealthy cluster");
            const removed = world.member(entry.name) as Node;
            if (world.oldMembers.includes(removed)) {
                checkOldUntouched(world, `${entry.name} is removed`);
                return {};
            }
            // Until the second step, members may leave with their data.
            const { phase } = world.lastRecord?.takeOver ?? {};
            if (world.old && (!phase || phase === "abandoning" || phase === "abandoned" || entry.moreUrls?.length))
                return {};
            if (!world.lastRecord?.memberships[entry.name]) world.disruptions.begin("removal", removed);
            if (isIntact(world, removed) && removed.data?.id === id)
                throw new Violation("a restart never changes membership", `${entry.name} is a member, with its data.`);
            return {};
        }),

    "Cluster/MemberPromote": (call, { id }) =>
        throughLeader(call, (leader) => {
            if (!entryOf(leader, id).learner) throw rejection("can only promote a learner member");
            if (!call.raft.promote(leader, id)) throw rejection("can only promote a learner that is in sync");
            checkPromotion(call.agent.world, call.agent.world.member(entryOf(leader, id).name) as Node);
            return {};
        }),

    "Cluster/MemberUpdate": (call, { id, peerUrls: [peerUrl] }) =>
        throughLeader(call, (leader) => {
            const { entries } = leader.data!;
            const entry = entryOf(leader, id);
            call.raft.commit(leader, {
                entries: entries.with(entries.indexOf(entry), { ...entry, peerUrl: peerUrl! }),
            });
            return {};
        }),

    "Maintenance/MoveLeader": ({ raft, node }, { id }) => {
        if (!raft.leads(node)) throw rejection("not leader");
        if (entryOf(node, id).learner) throw rejection("bad leader transferee");
        const successor = raft.followersOf(node).find(({ data }) => data!.id === id);
        if (!successor) return silence();
        if (successor !== node) raft.transfer(node, successor);
        return {};
    },

    "Maintenance/Defragment": ({ agent, node }) => {
        const { world } = agent;
        const server = node.pod!.server!;
        server.defragmenting = true;
        world.tell(`${node.name}: its server defragments`);
        world.disruptions.begin("defragmentation", node);
        // The longest outlasts a Lease that is not renewed.
        const milliseconds = world.scheduler.random.pick([2000, 4000, 18_000]);
        return server.process.serve((resolve) =>
            server.process.setTimer(milliseconds, () => {
                server.defragmenting = node.data!.fragmented = false;
                world.changed = true;
                resolve({});
            }),
        );
    },

    "Maintenance/HashKV": () => ({ hash: 1, compactRevision: "0" }),

    "Auth/UserList": (call) => throughLeader(call, () => ({ names: [] })),

    "Auth/AuthStatus": (call) => throughLeader(call, () => ({ enabled: false })),
};

function hostOf({ world, member }: Agent, hostname: string): Host | undefined {
    if (hostname === "localhost") return member;
    if (hostname !== oldService)
        return [...world.members, ...world.oldMembers].find(({ pod }) => pod?.address === hostname);
    const ready = world.oldMembers.filter((old) => world.servers.status(old).serving);
    return ready.length > 0 ? world.scheduler.random.pick(ready) : undefined;
}

export function fakeEtcdClient(agent: Agent, raft: Raft, url: string): EtcdClient {
    const { world, process } = agent;
    const { hostname } = new URL(url);
    const host = hostOf(agent, hostname);
    const call = { agent, raft, node: host as Node };

    function send<T>(method: keyof Methods, answer: () => T | Promise<T>, timeoutMs = 5000): Promise<T> {
        return process.request(() => {
            const { member } = agent;
            if (!host || (host !== member && !(member ? world.inTouch(member, host) : world.reaches(member, host))))
                return silence();
            const server = call.node.pod?.server;
            if (!server?.answers) throw connectionRefused;
            if (server.defragmenting) return silence();
            if (method !== "Maintenance/Status" && isLearner(call.node)) throw notForLearners;
            return answer();
        }, timeoutMs);
    }

    return {
        call(method, request, timeoutMs) {
            const handler: Handler<typeof method> = handlers[method] ?? notSimulated(world, `etcd's ${method}`);
            return send(method, () => handler(call, request), timeoutMs);
        },
        async *snapshot() {
            yield await send("Maintenance/Snapshot", () => Buffer.from(`index ${call.node.data!.index}`));
        },
        recountSpace: () => notSimulated(world, "etcd's alarms"),
        close() {},
    };
}
