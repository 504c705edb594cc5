import { TerminalError } from "../../agent/core/errors";
import { type Cluster, memberOf, suggest } from "../cluster";
import { Agents } from "../disruptions/agents";
import { awaitMember } from "../disruptions/await-member";
import { againstRestart, leaderIn } from "../disruptions/decide";
import { silentGraceSeconds, stopMember } from "../disruptions/stop-member";
import { askMember } from "../status/observe";

export async function restart(cluster: Cluster, given: string, { timeout }: { timeout: number }): Promise<void> {
    const { client } = cluster;
    const member = memberOf(cluster, "MEMBER", given);
    const agents = await Agents.connect(cluster, [{ verb: "delete", resource: "pods", name: member }]);
    const [first, { silence }] = await Promise.all([agents.observe(), askMember(cluster, cluster.pods.get(member))]);
    if (!first.pods.has(member))
        throw new TerminalError(`${member} has no pod to restart. See: ${suggest(cluster, "status")}`);
    if (silence === "node") {
        const replace = suggest(cluster, "replace", member);
        throw new TerminalError(
            `Cannot restart ${member}, as its node does not answer. Bring the node back, or if it is gone for good: ${replace}`,
        );
    }
    const seen = await stopMember(agents, first, member, {
        verb: "restart",
        against: againstRestart,
        act: ({ pods, reports }) =>
            client.delete(
                "pods",
                member,
                pods.get(member)?.metadata?.uid,
                reports.has(member) ? undefined : silentGraceSeconds,
            ),
    });
    // Without a majority the member may have to wait for others.
    const until = (leaderIn(seen) ?? seen.reports.get(member)?.serving) ? "ready" : "started";
    await awaitMember(
        cluster,
        member,
        { pod: seen.pods.get(member)?.metadata?.uid },
        { timeoutSeconds: timeout, until },
    );
    console.log(
        until === "ready"
            ? `${member} has restarted, and serves.`
            : `${member} has restarted. See: ${suggest(cluster, "status")}`,
    );
}
