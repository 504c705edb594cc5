// That a defragmentation overlaps with no other, nor with a restart or a removal by the Job.
import type { Job } from "../model/job";
import type { Member } from "../model/member";
import type { World } from "../model/world";
import { serves } from "./rollout";
import { Violation } from "./violation";

interface Disruption {
    kind: "defragmentation" | "restart" | "removal";
    member: Member;
    job: Job | undefined;
}

export class Disruptions {
    private underWay: Disruption[] = [];

    constructor(private readonly world: World) {}

    begin(kind: Disruption["kind"], member: Member): void {
        const other = this.underWay.find(
            (each) => each.member !== member && [kind, each.kind].includes("defragmentation"),
        );
        // A Job that loses the Lease in the middle of a step still ends that step, which is a known weakness.
        const excused = kind !== other?.kind && this.world.job?.mayLoseLease;
        if (other && !excused) {
            const detail = `The ${kind} of ${member.name} begins during the ${other.kind} of ${other.member.name}.`;
            throw new Violation("voluntary disruptions never overlap", detail);
        }
        this.underWay.push({ kind, member, job: this.world.job });
    }

    forgetEnded(): void {
        if (this.underWay.length > 0) this.underWay = this.underWay.filter((each) => this.lasts(each));
    }

    /** Whether the member is in neither the record nor the member list of a server that serves. */
    private isRemoved({ name }: Member): boolean {
        const { members, servers, lastRecord } = this.world;
        const recorded = Object.keys(lastRecord?.memberships ?? {});
        const statuses = members.map((member) => servers.status(member));
        return !recorded.includes(name) && !statuses.some(({ serving, listed }) => serving && listed > recorded.length);
    }

    private lasts({ kind, member, job }: Disruption): boolean {
        const { world } = this;
        // A server that has been replaced is no member, whatever it goes on doing.
        if (kind === "defragmentation")
            return world.servers.status(member).defragmenting === true && !world.orphans.includes(member);
        if (kind === "restart") return !serves(world, world.member(member.name)) && !this.isRemoved(member);
        // A member whose Job was killed midway runs and votes as before, until the next Job takes it off the list.
        return job === world.job && world.servers.status(member).serving && !world.lastRecord?.memberships[member.name];
    }
}
