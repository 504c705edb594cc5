// The StatefulSet controller and the kubelets.
import { prepareMember } from "./init-container";
import { type Pass, Process } from "./process";
import { handOver, seatOf, startSidecar } from "./sidecar";
import type { Failure, Member, Pod, World } from "./world";

export function startAgent(world: World, member: Member): void {
    if (member.pod!.startedWith) startSidecar(world, member);
    else member.pod!.agent = [new Process(`${member.name} init container`, () => prepareMember(world, member))];
}

export function crashServer(world: World, member: Member, failure: Failure): void {
    const pod = member.pod!;
    world.engine.stop(member, false);
    pod.crash = { ...failure, count: (pod.crash?.count ?? 0) + 1 };
}

export function removePod(world: World, member: Member): void {
    world.engine.stop(member, false);
    member.pod = undefined;
    world.changes++;
}

function* stopPod(world: World, member: Member, pod: Pod): Pass {
    if (pod.sidecar && world.engine.condition(member).serving) handOver(world, member);
    yield;
    world.engine.stop(member, true);
    yield;
    pod.agent = [];
    pod.sidecar = undefined;
    while (!world.reachesApi(member)) yield;
    removePod(world, member);
}

function runPod(world: World, member: Member, pod: Pod): Pass | void {
    if (pod.facts.terminating && world.reachesApi(member)) return stopPod(world, member, pod);
    if (!pod.facts.scheduled) {
        if (member.nodeLost || !world.reachesApi(member)) return;
        pod.facts = { ...pod.facts, scheduled: true };
        startAgent(world, member);
        world.changes++;
    }
    if (pod.sidecar && !pod.server) {
        const failure = pod.template.broken ? { exitCode: 1, message: "unknown option" } : world.engine.start(member);
        if (failure) crashServer(world, member, failure);
        else world.tell(`${member.name}: its server starts`);
    }
    if (!world.apiUp) return;
    const ready =
        member.cut !== "all" && seatOf(member) !== undefined && pod.sidecar!.serving && pod.server !== undefined;
    const serverRunning = pod.server !== undefined;
    const fault = !serverRunning && pod.crash && pod.crash.count > 1 ? pod.crash.message : undefined;
    if (ready === pod.facts.ready && serverRunning === pod.facts.serverRunning && fault === pod.facts.fault) return;
    pod.facts = { ...pod.facts, ready, serverRunning, fault };
    world.changes++;
}

export function controlStatefulSet(world: World): void {
    if (!world.apiUp) return;
    const { template } = world;
    world.members.forEach((member, ordinal) => {
        if (ordinal >= world.scale) return world.deletePod(member, "it is beyond the scale");
        if (member.pod) return;
        const identity = { uid: world.newId("pod"), revision: template.revision };
        const pod: Pod = {
            template,
            facts: { ...identity, scheduled: false, ready: false, terminating: false, serverRunning: false },
            kubelet: new Process(`${member.name} kubelet`, () => runPod(world, member, pod)),
            agent: [],
        };
        member.pod = pod;
        member.claimed = true;
        world.changes++;
    });
}
