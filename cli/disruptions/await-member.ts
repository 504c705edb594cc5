import { systemClock } from "../../agent/adapters/clock";
import { claimName } from "../../agent/contract/names";
import { timeouts } from "../../agent/core/decide/rollout-steps";
import { onChange, TerminalError } from "../../agent/core/errors";
import { whereaboutsOf } from "../../agent/core/kubernetes/lost-pods";
import { summaryOf } from "../../agent/core/kubernetes/pods";
import { Stopwatch, waitUntil } from "../../agent/core/timing";
import { type Cluster, reread, suggest } from "../cluster";
import { mayPass } from "../kubernetes/client";
import { oneLine, tell } from "../output";

/** The uids of what was deleted. */
export interface Former {
    pod?: string;
    claim?: string;
}

/** The StatefulSet controller does not watch claims, so a pod that it made while the claim was going would never get one. */
async function freeFromClaim({ client, pods }: Cluster, member: string, former: Former): Promise<void> {
    const pod = pods.get(member);
    if (!former.claim || !pod || pod.spec?.nodeName) return;
    const claim = await client.find("persistentvolumeclaims", claimName(member));
    if (!claim) await client.delete("pods", member, pod.metadata?.uid);
}

/** Shows what the member does until its new pod is ready, or with `started` until it has one. */
export async function awaitMember(
    first: Cluster,
    member: string,
    former: Former,
    { timeoutSeconds, until }: { timeoutSeconds: number; until: "ready" | "started" },
): Promise<void> {
    const [show, stopwatch] = [onChange((state) => tell(`${member}: ${oneLine(state)}`)), new Stopwatch(systemClock)];
    const see = suggest(first, "status");
    async function isBack(): Promise<boolean> {
        const cluster = await reread(first);
        await freeFromClaim(cluster, member, former);
        const pod = cluster.pods.get(member);
        if (!pod) return false;
        const {
            uid,
            ready,
            terminating,
            fault,
            state = "starting",
            serverRunning,
        } = summaryOf(pod, cluster.engine.name);
        const { lost } = whereaboutsOf(pod, cluster.client.now());
        const stuck = stopwatch.seconds(`fault ${uid}`, fault !== undefined) > timeouts.faultSeconds;
        if (stopwatch.seconds("lost", lost !== undefined) > timeouts.faultSeconds)
            throw new TerminalError(`${member} cannot come back, as ${lost}. See: ${see}`);
        if (uid === former.pod || terminating) return (show("stopping"), false);
        if (stuck) throw new TerminalError(`${member} cannot start: ${fault}\nSee: ${see}`);
        show(fault ?? state);
        if (until === "started") return serverRunning || state !== "starting";
        return ready && cluster.record?.memberships[member]?.phase === "established";
    }
    const despiteOutages = (): Promise<boolean> =>
        isBack().catch((error: unknown) => {
            if (!mayPass(error)) throw error;
            show(error.message);
            return false;
        });
    if (!(await waitUntil(systemClock, despiteOutages, timeoutSeconds * 1000, 500)))
        throw new TerminalError(
            `${member} is not back after ${timeoutSeconds} s (--timeout). It goes on without this command. See: ${see}`,
        );
}
