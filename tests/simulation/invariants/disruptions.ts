// That a defragmentation overlaps with no other, nor with a restart or a removal by the Job.
import type { Lease } from "kubernetes-types/coordination/v1";
import type { Member } from "../model/member";
import type { World } from "../model/world";
import type { Agent } from "../ports/agent";
import { serves } from "./rollout";
import { Violation } from "./violation";

interface Disruption {
    kind: "defragmentation" | "restart" | "removal";
    member: Member;
    by: Agent;
}

export class Disruptions {
    private underWay: Disruption[] = [];
    private holder: { agent: Agent; expiresAt: number } | undefined;
    /** Agents that were kept from renewing the Lease until it passed to another, which they may not know yet. */
    private readonly lapsed = new Set<Agent>();

    constructor(private readonly world: World) {}

    noteLease(agent: Agent, { spec }: Lease): void {
        const { holder, world } = this;
        if (holder?.agent.process.wasHindered && world.seconds >= holder.expiresAt) this.lapsed.add(holder.agent);
        this.lapsed.delete(agent);
        agent.process.wasHindered = false;
        this.holder = spec?.holderIdentity
            ? { agent, expiresAt: world.seconds + spec.leaseDurationSeconds! }
            : undefined;
    }

    begin(kind: Disruption["kind"], member: Member, by: Agent): void {
        const other = this.underWay.find(
            (each) =>
                each.member !== member && [kind, each.kind].includes("defragmentation") && !this.lapsed.has(each.by),
        );
        if (other && !this.lapsed.has(by)) {
            const detail = `The ${kind} of ${member.name} begins during the ${other.kind} of ${other.member.name}.`;
            throw new Violation("voluntary disruptions never overlap", detail);
        }
        this.underWay.push({ kind, member, by });
    }

    forgetEnded(): void {
        if (this.underWay.length > 0) this.underWay = this.underWay.filter((each) => this.lasts(each));
    }

    private lasts({ kind, member }: Disruption): boolean {
        const { world } = this;
        if (kind === "defragmentation") return world.servers.status(member).defragmenting === true;
        if (kind === "restart") return !serves(world, member);
        return world.servers.status(member).serving && !world.lastRecord?.memberships[member.name];
    }
}
