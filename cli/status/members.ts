// Judges each member: by its sidecar if that answers, else by its server, and else by its pod.
import type { Pod } from "kubernetes-types/core/v1";
import { roleLabel } from "../../agent/contract/metadata";
import { containerNames } from "../../agent/contract/names";
import { valuesOf } from "../../agent/core/exposition";
import { whereaboutsOf } from "../../agent/core/kubernetes/lost-pods";
import { isReady, isRunning, type PodSummary, summaryOf } from "../../agent/core/kubernetes/pods";
import { latestOf, refusalIn } from "../../agent/core/kubernetes/refusals";
import { type Cluster, suggest, suggestKubectl } from "../cluster";
import type { ServerReading } from "../engines/engine";
import type { Answer, Observation, Silence } from "./observe";
import type { MemberStatus, Problem } from "./types";

/** As for the alert. */
const mostDiskUse = 0.85;
const growVolumes = "Raise storage.size, and run pulumi up.";

export interface Role {
    serving: boolean;
    leader: boolean;
}

export interface JudgedMember extends Role {
    status: MemberStatus;
    server: ServerReading;
    pod?: PodSummary;
    silence?: Silence;
}

function ownAccount({ engine }: Cluster, { metrics }: Answer): Role | undefined {
    const [serving] = valuesOf(metrics, "quorate_member_serving");
    if (serving === undefined) return engine.servingIn?.(metrics);
    return { serving: serving === 1, leader: valuesOf(metrics, "quorate_member_leader")[0] === 1 };
}

/** A pod stays ready, and keeps its role, for most of a minute after its node has died. */
function byPod({ engine }: Cluster, pod: Pod | undefined): Role {
    const leads =
        pod?.metadata?.labels?.[roleLabel] === engine.roles.leader && (engine.writeService?.selects(pod) ?? true);
    return { serving: isReady(pod), leader: isReady(pod) && leads };
}

export function rolesOf(cluster: Cluster, answers: Map<string, Answer>): Map<string, Role> {
    const accounts = new Map([...answers].map(([member, answer]) => [member, ownAccount(cluster, answer)]));
    const given = [...accounts.values()].filter((account) => account !== undefined);
    // A member that answers, and finds no majority, knows better than the others' pods.
    const podsCount = given.length === 0 || given.some(({ serving }) => serving);
    const isLed = given.some(({ leader }) => leader);
    const roles = [...accounts].map(([member, account]): [string, Role] => {
        const { serving, leader } = byPod(cluster, podsCount ? cluster.pods.get(member) : undefined);
        const unasked = given.length === 0 || answers.get(member)?.silence === "forbidden";
        const leads = leader && !isLed;
        return [member, account ?? { serving: leads || (serving && unasked), leader: leads }];
    });
    return new Map(roles);
}

function stateOf({ cluster, now, warnings }: Observation, member: string, silence: Silence | undefined): string {
    const pod = cluster.pods.get(member);
    if (!pod) {
        const refusal = latestOf(
            warnings.filter(({ reason, message }) => reason === "FailedCreate" && message?.includes(` ${member} `)),
        );
        return refusal ? `it has no pod: ${refusalIn(refusal)}` : "it has no pod";
    }
    if (silence === "node") return whereaboutsOf(pod, now).lost ?? "its node does not answer";
    const { fault, terminating, state = "starting", crashing } = summaryOf(pod, cluster.engine.name);
    if (terminating) return "stopping";
    if (fault) return crashing ? `its container ${crashing.container} keeps exiting: ${fault}` : fault;
    if (silence === "agent") return "its agent does not answer";
    const lacksAgent = isRunning(pod, cluster.engine.name) && !isRunning(pod, containerNames.sidecar);
    return lacksAgent ? "its agent is not running" : state;
}

export function judgeMembers(seen: Observation): JudgedMember[] {
    const { cluster, answers } = seen;
    const { engine, spec } = cluster;
    const roles = rolesOf(cluster, answers);
    const [leading = ""] = [...roles].find(([, { leader }]) => leader) ?? [];
    return [...roles].map(([name, { serving, leader }]) => {
        const [pod, { metrics, silence }] = [cluster.pods.get(name), answers.get(name) ?? { metrics: "" }];
        const state = stateOf(seen, name, silence);
        const server = engine.read(spec, { metrics, state }, answers.get(leading)?.metrics ?? "");
        const [[sizeBytes], [freeBytes = 0]] = [
            valuesOf(metrics, "quorate_volume_size_bytes"),
            valuesOf(metrics, "quorate_volume_free_bytes"),
        ];
        const otherRole = silence === "node" || silence === "agent" ? "unknown" : "none";
        const status = {
            name,
            role: leader ? engine.roles.leader : serving ? engine.roles.follower : otherRole,
            serving,
            node: pod?.spec?.nodeName,
            version: server.version,
            lag: serving && !leader ? server.lag : undefined,
            disk: sizeBytes ? { usedBytes: sizeBytes - freeBytes, sizeBytes } : undefined,
            state,
        };
        return { serving, leader, status, server, silence, pod: pod && summaryOf(pod, engine.name) };
    });
}

/** What keeps the member from serving by itself, as against waiting for the others. `mayReplace` is whether they serve. */
function faultOf(
    { cluster, now }: Observation,
    { status, pod, silence }: JudgedMember,
    mayReplace: boolean,
): string[] | undefined {
    const { name, node } = status;
    const replace = (when: string): string[] =>
        mayReplace && !cluster.spec.spread ? [`${when}: ${suggest(cluster, "replace", name)}`] : [];
    const found = cluster.pods.get(name);
    if (!pod || !found)
        return [
            suggestKubectl(cluster, `describe statefulset ${cluster.cluster}`),
            "Change triggers.retry, and run pulumi up.",
        ];
    if (silence === "node") return [`Bring the node ${node} back.`, ...replace("If it is gone for good")];
    if (!pod.scheduled) {
        if (/persistentvolumeclaim "\S+" (not found|is being deleted)/.test(status.state) && mayReplace)
            return [suggest(cluster, "replace", name)];
        const stranded = whereaboutsOf(found, now).lost ? replace("If the volume's node is gone for good") : [];
        return [suggestKubectl(cluster, `describe pod ${name}`), ...stranded];
    }
    if (pod.terminating) return undefined;
    const correct = "If the program is at fault, correct it and run pulumi up.";
    if (pod.crashing?.container === containerNames.sidecar)
        return [suggest(cluster, "logs", name, "--previous"), suggest(cluster, "restart", name)];
    if (pod.crashing) return [suggest(cluster, "logs", name), correct, ...replace("If its data is damaged")];
    if (pod.fault) return [suggestKubectl(cluster, `describe pod ${name}`), correct];
    return status.state.startsWith("its agent") ? [suggest(cluster, "restart", name)] : undefined;
}

export function problemsOf(
    seen: Observation,
    member: JudgedMember,
    others: { serve: boolean; updating: boolean },
): Problem[] {
    const { cluster } = seen;
    const { status, server, serving, pod } = member;
    const { name, state, disk, lag } = status;
    const problem = (text: string, ...fixes: string[]): Problem => ({ text: `${name} ${text}.`, fixes });
    const [watch, logs] = [suggest(cluster, "status", "--watch"), suggest(cluster, "logs", name)];
    const found: Problem[] = [];

    const starting = others.updating && !pod?.fault && member.silence !== "node" && !serving;
    const fixes = starting ? [`An update is running: ${watch}`] : faultOf(seen, member, others.serve);
    const passes = /catching up|cloning|joining|join first|starting|stopping|defragment|restart/.test(state);
    if (fixes) found.push(problem(`${serving ? "serves, but" : "does not serve:"} ${state}`, ...fixes));
    else if (!serving && others.serve)
        found.push(problem(`does not serve: ${state}`, ...(passes ? [`It should need no help: ${watch}`] : []), logs));
    else if (server.problem) found.push(problem(server.problem.text, server.problem.fix));
    else if (serving && state.includes(", but "))
        found.push(problem(`is ${state}`, state.includes("is full") ? growVolumes : logs));
    else if (serving && !pod?.ready)
        found.push(problem("serves, but its pod is not ready", watch, suggestKubectl(cluster, `describe pod ${name}`)));
    else if (serving && server.lagging) {
        const by = lag && "seconds" in lag ? ` by ${Math.round(lag.seconds)} s` : "";
        found.push(
            problem(
                `lags${by}`,
                "End the load or the lock that holds it up, or raise resources and run pulumi up.",
                logs,
            ),
        );
    }
    const use = disk ? disk.usedBytes / disk.sizeBytes : 0;
    if (use > mostDiskUse) found.push(problem(`has used ${Math.round(use * 100)}% of its volume`, growVolumes));
    return found;
}
