// What `replaceLostMembersAfterSeconds` may give up, and what it must achieve.
import { claimName } from "../../../agent/contract/names";
import type { Member } from "../model/member";
import type { World } from "../model/world";
import { keepsMajority } from "./data";
import { serves, shortfall } from "./rollout";
import { Violation } from "./violation";

export class Replacements {
    /** By the record's serial: the members that the cluster could do without when an agent looked at their claims. */
    private readonly dispensable = new Set<string>();

    constructor(private readonly world: World) {}

    /** No step can allow for a fault that comes after its observation. */
    observed(member: Member): void {
        const { world } = this;
        if (member.firstLostAt !== undefined && keepsMajority(world, member)) this.dispensable.add(this.keyOf(member));
    }

    /** Called before the record changes. */
    checkGivenUp(member: Member): void {
        const { seconds, spec } = this.world;
        const lostSeconds = seconds - (member.firstLostAt ?? seconds);
        if (lostSeconds < (spec.replaceLostMembersAfterSeconds ?? Infinity)) {
            const detail = `That of ${member.name} has been for ${lostSeconds} s.`;
            throw new Violation("a member is replaced only once its node has stayed lost", detail);
        }
        if (!this.dispensable.has(this.keyOf(member)))
            throw new Violation("a member is replaced only while a majority is sound", `${member.name} is needed.`);
    }

    checkClaimDeletion({ name }: Member, uid: string | undefined): void {
        if (this.world.lastRecord?.memberships[name]?.volume && this.holds(name, uid))
            throw new Violation("no claim is deleted whose volume is in the record", `That of ${name} is.`);
    }

    /** What is amiss in a cluster that has had time to replace its lost members, with the faults still there. */
    unfinished(): Violation | undefined {
        const { world } = this;
        const orphan = world.orphans.find((each) => world.servers.status(each).serving);
        if (orphan) return new Violation("a replaced member's old self stays out", `That of ${orphan.name} serves.`);
        // A member that came back in time is kept, and without the API server it cannot record that it has caught up.
        if (world.members.some(({ name, lacksApi }) => lacksApi && world.record?.memberships[name]?.phase === "behind"))
            return undefined;
        // Nor can its pod end, if that was deleted meanwhile, so its server serves on.
        const serving = world.members.filter((member) =>
            member.lacksApi ? world.servers.status(member).serving : serves(world, member),
        );
        const lack = shortfall(world, serving);
        return lack ? new Violation("a lost member is replaced", `But ${lack}.`) : undefined;
    }

    private holds(name: string, uid: string | undefined): boolean {
        return this.world.api.find("persistentvolumeclaims", claimName(name))?.metadata?.uid === uid;
    }

    private keyOf({ name }: Member): string {
        return `${this.world.record?.serial} ${name}`;
    }
}
