// Follows agent/etcd/prepare.ts, supervisor.ts and actions.ts.
import type { Start } from "../../../agent/core/decide/start";
import { type ClusterRecord, votersOf } from "../../../agent/core/record";
import { type EtcdObservation, etcdRollout, type EtcdStatus, needsPeers } from "../../../agent/engines/etcd/decide";
import { isIntact, Violation } from "../model/invariants";
import type { Pass } from "../model/process";
import { restartPod, seatOf } from "../model/sidecar";
import type { Engine, Pod, World } from "../model/world";
import { type Bootstrap, type Node, Raft } from "./raft";

const space = { size: 1, inUse: 1, quota: 2 ** 30 };

const isLearner = ({ data }: Node): boolean => data!.entries.some(({ id, learner }) => id === data!.id && learner);

export function etcdEngine(world: World): Engine {
    const raft = new Raft(world);
    const configs = new WeakMap<Pod, Bootstrap>();

    /** Returns whether the member is off the list. */
    function expel(through: Node, node: Node): boolean {
        const leader = raft.leaderOf(through);
        const entry = leader?.data!.entries.find(({ name }) => name === node.name);
        if (!leader || !entry) return leader !== undefined;
        if (!raft.remove(leader, entry)) return false;
        world.tell(`${through.name}: removes ${node.name} from the member list`);
        if (isIntact(world, node) && node.data?.id === entry.id) {
            throw new Violation("a restart never changes membership", `${node.name} has its seat and its data.`);
        }
        return true;
    }

    function* admit(through: Node, node: Node): Generator<void, string[] | undefined> {
        const phase = through.pod?.sidecar?.record.memberships[node.name]?.phase;
        if (!world.reaches(node, through) || !phase || phase === "established") return undefined;
        if (!expel(through, node)) return undefined;
        yield;
        const leader = raft.leaderOf(through);
        if (!leader || leader.data!.entries.some(({ learner }) => learner)) return undefined;
        const entry = { id: world.newId("id"), name: node.name, learner: true, published: false };
        raft.commit(leader, { entries: [...leader.data!.entries, entry] });
        world.tell(`${through.name}: adds ${node.name} as a learner`);
        return leader.data!.entries.map(({ name }) => name);
    }

    function* prepare(node: Node, start: Start, record: ClusterRecord, leader?: Node): Generator<void, boolean> {
        const members =
            start === "join"
                ? yield* admit(leader!, node)
                : start === "bootstrap"
                  ? Object.keys(record.initialMembers)
                  : [node.name];
        if (!members) return false;
        const token = `${record.id} ${Object.values(record.initialMembers).join()}`;
        configs.set(node.pod!, {
            state: start === "bootstrap" ? "new" : "existing",
            members,
            token,
            force: start === "recover",
        });
        return true;
    }

    function condition(node: Node): EtcdStatus {
        const { server, template } = node.pod!;
        const leader = server?.answers && !isLearner(node) ? raft.leaderOf(node) : undefined;
        return {
            serving: leader !== undefined,
            leader: leader === node,
            version: server?.answers ? `${template.version}.0` : undefined,
            memberList: leader?.data!.entries.map(({ name }) => name),
            position: server && !leader ? String(node.data!.index) : undefined,
            setup: template.revision,
        };
    }

    function observe(node: Node): EtcdObservation {
        const pod = node.pod!;
        const { record, terminating, crash } = pod.sidecar!;
        const leader = raft.leaderOf(node);
        const server = pod.server?.answers
            ? {
                  id: node.data!.id,
                  hasLeader: leader !== undefined,
                  leader: leader === node,
                  learner: isLearner(node),
                  space,
                  alarms: [],
              }
            : undefined;
        return {
            self: node.name,
            voters: votersOf(record.memberships),
            isMember: seatOf(node) !== undefined,
            terminating,
            setup: pod.template.revision,
            holdsData: node.data !== undefined,
            started: node.marker!.started === true,
            recovery: {
                asked: record.recoveringFrom === node.name,
                forced: record.recoveringFrom !== undefined && configs.get(pod)!.force === true,
            },
            crash,
            server,
            members: (server?.leader ? node.data!.entries : []).map(({ id, name, learner, published }) => ({
                id,
                name: published ? name : "",
                isLearner: learner,
                peerUrls: [],
                clientUrls: [],
            })),
            peers: needsPeers({ crash, server }) ? world.reports(node, record) : [],
        };
    }

    function* supervise(node: Node): Pass {
        const [pod, sidecar] = [node.pod!, node.pod!.sidecar!];
        const seen = observe(node);
        const step = world.rules.decideEtcd(seen);
        sidecar.serving = Boolean(seen.server?.hasLeader && !seen.server.learner);
        if (step.do === "nothing") return void (pod.state = step.state);
        yield;
        if (step.do === "mark-started" || step.do === "end-recovery") {
            configs.set(pod, { ...configs.get(pod)!, state: "existing", force: false });
            yield;
        }
        switch (step.do) {
            case "mark-started":
                node.marker = { ...node.marker!, started: true };
                return world.changes++;
            case "end-recovery":
                if (!world.reachesApi(node)) return;
                return (
                    world.swapRecord(sidecar.record, { ...sidecar.record, recoveringFrom: undefined }) &&
                    world.tell(`${node.name}: ends the recovery`)
                );
            case "set-data-aside":
                node.marker = { ...node.marker!, setAsideReason: step.why };
                yield;
                return restartPod(world, node, step.why);
            case "restart-pod":
                return restartPod(world, node, step.why);
            case "promote":
                return raft.promote(node, step.learner.id) && world.tell(`${node.name}: promotes ${step.learner.name}`);
            default:
                throw new Error(`The model gives no cause for the step ${step.do}.`);
        }
    }

    return {
        name: "etcd",
        versions: ["3.6", "3.7"],
        recovery: etcdRollout,
        holdsData: ({ data }) => data !== undefined,
        prepare,
        supervise: (node: Node) => () => supervise(node),
        condition,
        handOver(from: Node, to: Node) {
            if (from !== to && raft.leaderOf(to) === from && to.data!.index === from.data!.index && !isLearner(to))
                raft.elect(to);
        },
        expel,
        start: (node: Node) => raft.start(node, configs.get(node.pod!)!),
        stop: ({ pod }) => void (pod && (pod.server = undefined)),
        replicate: (random) => raft.replicate(random),
        write: (node: Node, random) => raft.write(node, random),
        isUnaware: () => false,
        keepsMajority: (without) => raft.keepsMajority(without),
    };
}
