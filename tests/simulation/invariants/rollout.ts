// What the update's Job may do, and when it may report success.
import type { Member } from "../model/member";
import type { World } from "../model/world";
import { isIntact, isMost, votersIn } from "./data";
import { abandonShortfall, listedIn, takeOverShortfall } from "./take-over";
import { Violation } from "./violation";

export function serves(world: World, member: Member): boolean {
    const { pod } = member;
    return pod?.agent !== undefined && !pod.termination && world.servers.status(member).serving;
}

/** What keeps the cluster from matching its spec, if anything does. */
export function shortfall(world: World, serving = world.members.filter((member) => serves(world, member))) {
    const { members, spec, record, template, servers } = world;
    if (spec.takeOver?.abandon) return abandonShortfall(world);
    if (spec.hibernate)
        return world.scale > 0 || serving.some(({ cut, kubeletDead, lacksApi }) => !cut && !kubeletDead && !lacksApi)
            ? "a member runs"
            : undefined;
    const wanted = members.slice(0, spec.replicas);
    for (const member of wanted) {
        if (!serving.includes(member)) return `${member.name} does not serve`;
        if (member.pod?.template !== template) return `${member.name} runs an old template`;
        if (!isIntact(world, member) || world.lastRecord?.memberships[member.name]?.phase === "behind")
            return `${member.name} is not established`;
    }
    const statuses = wanted.map((member) => servers.status(member));
    if (statuses.some(({ listed }) => listed > wanted.length)) return "a former member is on the member list";
    if (statuses.some(({ listed }) => listed < wanted.length)) return "the members are not all in one group";
    if (Object.keys(record?.memberships ?? {}).length !== wanted.length) return "a former member is in the record";
    if (world.scale !== wanted.length) return `there are ${world.scale} pods`;
    const leaders = statuses.filter(({ leader }) => leader);
    if (leaders.length !== 1) return `${leaders.length} members lead`;
    return world.old && takeOverShortfall(world);
}

/** The cluster as it truly was at one moment. */
interface Moment {
    /** Whether the servers had yet to notice a fault. */
    unaware: boolean;
    voters: Member[];
    serving: Member[];
    /** Those that serve, less those whose node or sidecar is silent, which Kubernetes itself takes for unready. */
    sound: Member[];
    outdated: Member[];
    leaders: Member[];
    shortfall: string | undefined;
}

function momentOf(world: World): Moment {
    const serving = world.members.filter((member) => serves(world, member));
    const old = world.oldMembers.filter((member) => listedIn(world).some(({ name }) => name === member.name));
    return {
        unaware: world.servers.isUnaware(),
        voters: [...votersIn(world, world.lastRecord), ...old],
        serving: [...serving, ...old.filter((member) => world.servers.status(member).serving)],
        sound: serving.filter(
            ({ cut, lacksApi, kubeletDead, pod }) =>
                cut !== "all" && !lacksApi && !kubeletDead && !pod!.agent!.process.standsStill,
        ),
        outdated: serving.filter(({ pod }) => pod!.template !== world.template),
        leaders: serving.filter((member) => world.servers.status(member).leader),
        shortfall: shortfall(world, serving),
    };
}

function quorumLoss({ voters, serving, sound }: Moment, member: Member, leaves: boolean): Violation | undefined {
    const rest = voters.filter((other) => other !== member && serving.includes(other));
    const own = voters.filter(({ name }) => !name.startsWith("old-"));
    // Fewer than three restart anyway, as long as no old member is down besides.
    const tooFew = own.length < 3 && voters.every((voter) => own.includes(voter) || serving.includes(voter));
    if (!sound.includes(member) || tooFew || isMost(rest.length, voters.length - Number(leaves))) return undefined;
    const detail = `Only ${rest.length} of ${voters.length} serve without ${member.name}.`;
    return new Violation("a member is stopped only while the rest hold a quorum", detail);
}

function earlyLeader({ voters, sound, outdated, leaders }: Moment, member: Member): Violation | undefined {
    const waiting = voters.find((other) => other !== member && outdated.includes(other));
    if (!waiting || !sound.includes(member) || !leaders.includes(member)) return undefined;
    return new Violation("the leader is stopped last", `${member.name} goes before ${waiting.name}.`);
}

/**
 * Each state of the cluster since the Job began to observe it. No step can allow for a fault that comes after the
 * observation, so a step is wrong if it was wrong in all of them.
 */
export class Look {
    private moments: Moment[] = [];

    constructor(private readonly world: World) {}

    begin(): void {
        this.moments = [momentOf(this.world)];
    }

    add(): void {
        this.moments.push(momentOf(this.world));
    }

    checkStop(member: Member): void {
        this.check((moment) => quorumLoss(moment, member, false));
        this.check((moment) => earlyLeader(moment, member));
        // Replacing a pod that serves nobody disrupts nothing.
        if (this.moments.every(({ sound }) => sound.includes(member))) this.world.disruptions.begin("restart", member);
    }

    checkRemoval(member: Member): void {
        this.check((moment) => quorumLoss(moment, member, true));
        this.world.disruptions.begin("removal", member);
    }

    checkOldRemoval(old: Member): void {
        const { members, lastRecord } = this.world;
        this.check(({ serving }) => {
            const absent = members.find((member) => lastRecord?.memberships[member.name] && !serving.includes(member));
            if (!absent || !serving.includes(old)) return undefined;
            const promised = "quorum never depends on a member that has not caught up";
            return new Violation(promised, `${old.name} is removed while ${absent.name} does not serve.`);
        });
    }

    checkSuccess(): void {
        const promised = "a successful update serves as specified";
        this.check(({ shortfall }) => (shortfall ? new Violation(promised, `But ${shortfall}.`) : undefined));
    }

    private check(judge: (moment: Moment) => Violation | undefined): void {
        if (this.moments.every((moment) => !moment.unaware && judge(moment))) throw judge(this.moments.at(-1)!);
    }
}
