import type { Pod } from "kubernetes-types/core/v1";
import { proxyLabels } from "../../agent/contract/mysql-proxy";
import { staysReady, summaryOf } from "../../agent/core/kubernetes/pods";
import { nameOf, suggest } from "../cluster";
import type { Observation } from "./observe";
import type { Problem, ProxyStatus } from "./types";

function stateOf(pod: Pod | undefined): string | undefined {
    if (!pod) return "it has no pod";
    const { terminating, fault, state = "it has not reached a primary" } = summaryOf(pod, "haproxy");
    if (!staysReady(pod)) return terminating ? "stopping" : (fault ?? state);
    return pod.metadata?.labels?.[proxyLabels.inService] === "yes" ? undefined : "the primary does not hear from it";
}

/** Undefined for a cluster without a proxy, or if its pods could not be read. */
export function proxiesOf({ cluster: { engine, spec }, agentPods }: Observation): ProxyStatus[] | undefined {
    return (
        agentPods &&
        engine.proxiesOf?.(spec)?.map((name) => {
            const pod = agentPods.find((each) => nameOf(each) === name);
            const state = stateOf(pod);
            return { name, node: pod?.spec?.nodeName, serving: !state, state: state ?? "serving" };
        })
    );
}

export function proxyProblems({ cluster }: Observation, proxies: ProxyStatus[] = []): Problem[] {
    return proxies
        .filter(({ serving }) => !serving)
        .map(({ name, state }) => ({
            text: `The proxy ${name} takes no clients: ${state}.`,
            fixes: [suggest(cluster, "logs", "--jobs"), "Correct the cause, and run pulumi up."],
        }));
}
