// A member's kubelet. It runs the real init container and sidecar, and the model of the server.
import { ports, probePaths } from "../../../agent/contract/ports";
import { messageOf, TerminalError } from "../../../agent/core/errors";
import { runInitContainer } from "../../../agent/runtime/init-container";
import { startSidecar } from "../../../agent/runtime/sidecar";
import { Violation } from "../invariants/violation";
import { Agent } from "../ports/agent";
import type { Container, Exit, Member, Pod } from "./member";
import { reportStatus } from "./pod-status";
import type { World } from "./world";

/** Kubernetes' back-off grows to five minutes, which would only make histories longer. */
const backOffSeconds = 5;

export const killed: Exit = { exitCode: 137, message: "killed" };

function noteExit(world: World, container: Container, exit: Exit): void {
    container.lastExit = exit;
    container.notBefore = world.seconds + (container.starts > 1 ? backOffSeconds : 0);
}

export function stopServer(world: World, member: Member, exit: Exit): void {
    const { pod } = member;
    if (!pod?.server) return;
    world.servers.stopping?.(member, exit.exitCode === 0);
    pod.server.process.kill();
    pod.server = undefined;
    pod.failedProbes = Infinity;
    noteExit(world, pod.containers.server, exit);
    world.tell(`${member.name}: its server stops (${exit.message})`);
}

export function stopAgent(world: World, { pod }: Member): void {
    if (!pod?.agent) return;
    pod.agent.process.kill();
    pod.agent = undefined;
    pod.failedProbes = Infinity;
    world.changed = true;
}

export function removePod(world: World, member: Member): void {
    stopServer(world, member, killed);
    stopAgent(world, member);
    member.pod = undefined;
    if (!world.orphans.includes(member)) world.api.remove("pods", member.name);
    world.changed = true;
}

function startAgent(world: World, member: Member, pod: Pod): void {
    const agent = (pod.agent = new Agent(world, member));
    const engine = world.servers.engineFor(agent);
    world.changed = true;
    if (pod.stage !== "preparing") return startSidecar(agent.context, engine);
    runInitContainer(agent.context, engine).then(
        () => {
            stopAgent(world, member);
            pod.stage = "running";
        },
        (error) => {
            const refusal = new Violation("a member's own data is not refused", messageOf(error));
            world.scheduler.failure = error instanceof TerminalError ? refusal : error;
        },
    );
}

/** Returns whether the container has started well. */
function startContainer(world: World, member: Member, container: Container, start: () => Exit | undefined): boolean {
    if (world.seconds < container.notBefore) return false;
    container.starts++;
    container.startedAt = world.seconds;
    const exit = start();
    if (!exit) return true;
    if (exit.message !== container.lastExit?.message) world.tell(`${member.name}: fails to start (${exit.message})`);
    noteExit(world, container, exit);
    return false;
}

function startContainers(world: World, member: Member, pod: Pod): void {
    const { servers } = world;
    if (!pod.agent && pod.sidecar !== "crashing") startAgent(world, member, pod);
    if (pod.stage !== "running" || pod.server) return;
    const start = () => (pod.template.broken ? { exitCode: 1, message: "unknown option" } : servers.start(member));
    if (startContainer(world, member, pod.containers.server, start)) world.tell(`${member.name}: its server starts`);
}

/** Calls back with the status of the sidecar's reply, or with 0 if there will be none. */
function askSidecar({ agent }: Pod, path: string, answered: (status: number) => void): void {
    const handle = agent?.httpHandlers.get(ports.probes);
    if (!handle) return answered(0);
    agent!.process
        .serve<number>((resolve) => void handle(path).then(({ status }) => resolve(status)))
        .then(answered, () => answered(0));
}

/** The preStop hook, then the server, and the sidecar last. */
function stopContainers(world: World, member: Member, pod: Pod): void {
    const termination = pod.termination!;
    if (world.seconds >= termination.deadline) return removePod(world, member);
    if (pod.server && !termination.preStop) {
        termination.preStop = "running";
        askSidecar(pod, probePaths.stop, () => (termination.preStop = "done"));
    }
    if (pod.frozen) return;
    // Only a destroy has a hook, or a sidecar after SIGTERM, go on without the server.
    if (!pod.server && world.destroying && pod.stage === "running" && pod.agent?.process.alive) {
        if (termination.preStop !== "running") pod.agent.sigterm();
    } else if (!pod.server) removePod(world, member);
    else if (termination.preStop === "done") stopServer(world, member, { exitCode: 0, message: "terminated" });
}

function probe(world: World, member: Member, pod: Pod): void {
    pod.failedProbes++;
    askSidecar(pod, probePaths.ready, (status) => {
        if (status !== 200 || member.pod !== pod) return;
        pod.failedProbes = 0;
        reportStatus(world, member, pod);
    });
}

export function runKubelet(world: World, member: Member): void {
    const { pod } = member;
    if (!pod) return;
    if (member.kubeletDead) return reportStatus(world, member, pod);
    const informed = world.reachesApi(member);
    // A kubelet that finds a pod's object gone stops the pod, which takes some seconds.
    if (informed && world.orphans.includes(member)) pod.termination ??= { deadline: world.seconds + 15 };
    if (pod.stage === "pending" && informed && !member.nodeLost && !pod.lacksClaim && !pod.termination)
        pod.stage = "preparing";
    if (pod.termination && informed) stopContainers(world, member, pod);
    else if (pod.stage !== "pending" && !pod.frozen && !pod.termination?.preStop) startContainers(world, member, pod);
    if (member.pod !== pod) return;
    reportStatus(world, member, pod);
    if (pod.server) probe(world, member, pod);
}
