// That the labels by which MySQL's Services select pods lead to the right members.
import type { Pod } from "kubernetes-types/core/v1";
import type { Member } from "../model/member";
import type { World } from "../model/world";
import type { Agent } from "../ports/agent";
import { Violation } from "./violation";

const labelsOf = (pod: Pod | undefined): string => `${pod?.metadata?.labels?.role}, ${pod?.metadata?.labels?.healthy}`;

/** Only a label that another member has corrected counts. A primary's first label may still land after it is deposed. */
export function checkLabelPatch({ world, member: writer }: Agent, target: Member, before: Pod, after: Pod): void {
    if (labelsOf(before) === labelsOf(after)) return;
    world.log(`${writer?.name}: labels ${target.name} (${labelsOf(after)})`);
    if (writer !== target) target.pod!.relabelled = true;
    if (after.metadata!.labels!.role !== "master" || !target.pod!.relabelled) return;
    const primary = world.members.find((member) => member !== target && world.servers.status(member).leader);
    if (primary) {
        const detail = `${target.name} is labelled master while ${primary.name} leads.`;
        throw new Violation("a deposed primary never takes its label back", detail);
    }
}

/** For a cluster whose members all serve. */
export function untrueLabels(world: World): string | undefined {
    if (world.servers.name !== "mysql" || world.spec.hibernate) return undefined;
    for (const member of world.members.slice(0, world.spec.replicas)) {
        const labels = labelsOf(world.api.find("pods", member.name));
        const truth = `${world.servers.status(member).leader ? "master" : "replica"}, yes`;
        if (labels !== truth) return `${member.name} is labelled (${labels}) and not (${truth}).`;
    }
    return undefined;
}
