import { claimName } from "../../agent/contract/names";
import { messageOf, TerminalError } from "../../agent/core/errors";
import { type Cluster, memberOf } from "../cluster";
import { Agents } from "../disruptions/agents";
import { awaitMember } from "../disruptions/await-member";
import { againstReplacement } from "../disruptions/decide";
import { refuseIfUnsafe, silentGraceSeconds, stopMember } from "../disruptions/stop-member";
import { confirm } from "../output";
import { askMember } from "../status/observe";

interface ReplaceFlags {
    yes?: boolean;
    nodeIsOff?: boolean;
    timeout: number;
}

export async function replace(cluster: Cluster, given: string, flags: ReplaceFlags): Promise<void> {
    const { client } = cluster;
    const member = memberOf(cluster, "MEMBER", given);
    const [claim, pod] = [claimName(member), cluster.pods.get(member)];
    const agents = await Agents.connect(cluster, [
        { verb: "delete", resource: "pods", name: member },
        ...["get", "delete"].map((verb) => ({ verb, resource: "persistentvolumeclaims", name: claim })),
    ]);
    const check = { verb: "replace", against: againstReplacement };
    const [before, { silence }, found] = await Promise.all([
        agents.observe(),
        askMember(cluster, pod),
        client.find("persistentvolumeclaims", claim),
    ]);
    refuseIfUnsafe(before, member, check);

    const [node = "", nodeIsSilent] = [pod?.spec?.nodeName, silence === "node"];
    if (nodeIsSilent && !flags.nodeIsOff) {
        const warning = `The node ${node} does not answer, so ${member} may still run there beside its successor. Make sure that the node is off.`;
        await confirm(warning, `${node} is off`, "--node-is-off");
    }
    if (!flags.yes)
        await confirm(
            `This deletes the claim ${claim} with all that is on its volume, and ${member} then copies the data from the others.`,
            member,
            "--yes",
        );

    const former = { pod: pod?.metadata?.uid, claim: found?.metadata?.uid };
    // The user may have taken long to answer.
    await stopMember(agents, await agents.observe(), member, {
        ...check,
        async act({ pods, reports }) {
            const answers = reports.has(member);
            if (nodeIsSilent && answers)
                throw new TerminalError(`${member} answers again, so its node is not off. Nothing was changed.`);
            former.pod = pods.get(member)?.metadata?.uid;
            // Kubernetes keeps the claim for as long as the pod exists, and a new pod cannot use it meanwhile.
            if (former.claim) await client.delete("persistentvolumeclaims", claim, former.claim);
            // With a grace period the pod would stay until its kubelet confirmed the stop.
            if (!former.pod) return;
            await client
                .delete("pods", member, former.pod, nodeIsSilent ? 0 : answers ? undefined : silentGraceSeconds)
                .catch((error: unknown) => {
                    throw new TerminalError(
                        `The claim ${claim} is being deleted, but the pod is not: ${messageOf(error)}. Run this command again.`,
                    );
                });
        },
    });
    await awaitMember(cluster, member, former, { timeoutSeconds: flags.timeout, until: "ready" });
    console.log(`${member} has copied the data to a new volume, and serves.`);
}
