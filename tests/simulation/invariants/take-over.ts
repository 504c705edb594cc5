// What a take-over may do to the old cluster, and what it must achieve.
import type { ClusterRecord } from "../../../agent/core/record";
import type { EtcdData, Node } from "../etcd/raft";
import type { Member } from "../model/member";
import type { World } from "../model/world";
import { Violation } from "./violation";

const isOwn = ({ name }: { name: string }): boolean => !name.startsWith("old-");

/** Whether the members run beside old ones that may yet go on alone. */
export const isBesideOld = (world: World): boolean => world.old !== undefined && !world.secondStepBegan;

export const listedIn = (world: World): EtcdData["entries"] => world.servers.memberList!();

export function checkPhase(world: World, next: ClusterRecord): void {
    const [before, phase] = [world.lastRecord?.takeOver?.phase ?? "abandoned", next.takeOver?.phase];
    if (
        before === "abandoned" &&
        phase === "joining" &&
        world.record?.takeOver?.phase !== "joining" &&
        !world.oldCouldDial
    )
        throw new Violation("members join only an old cluster that reaches them", "No old member can dial them.");
    if (phase !== "removing" || world.secondStepBegan) return;
    if (!world.spec.takeOver?.removeOldMembers)
        throw new Violation("the old cluster stays as it was until the second step", "Nobody asked for that step.");
    world.secondStepBegan = true;
}

export function checkOldUntouched(world: World, what: string): void {
    if (isBesideOld(world))
        throw new Violation("the old cluster stays as it was until the second step", `But ${what}.`);
}

export function checkPromotion(world: World, learner: Node): void {
    if (isBesideOld(world) && world.seconds < (learner.data?.behindUntil ?? 0))
        throw new Violation(
            "quorum never depends on a member that has not caught up",
            `${learner.name} is promoted early.`,
        );
}

export function checkUnderstood(one: Member, other: Member, understood: boolean): void {
    if (!understood)
        throw new Violation("peers understand each other in every phase", `${one.name} and ${other.name} do not.`);
}

export function checkVotersLeft(world: World): void {
    const left = listedIn(world).filter((entry) => isOwn(entry) && !entry.learner);
    if (left.length > 0)
        throw new Violation(
            "voters leave the old cluster before they stop",
            `${left.map(({ name }) => name).join(", ")} did not.`,
        );
}

export function abandonShortfall(world: World): string | undefined {
    const own = listedIn(world).find(isOwn);
    if (own) return `${own.name} is on the old cluster's member list`;
    return world.members.find(({ pod }) => pod)?.name.concat(" has a pod");
}

/** For a cluster whose own members are as the spec wants them. */
export function takeOverShortfall(world: World): string | undefined {
    if (isBesideOld(world)) return world.spec.takeOver?.removeOldMembers ? "the second step has not begun" : undefined;
    const listed = listedIn(world);
    if (!listed.every(isOwn)) return "an old member is on the member list";
    if (listed.some(({ peerUrl }) => !peerUrl.startsWith("https:"))) return "a peer URL is plain HTTP";
    const ports = (world.members as Node[]).flatMap(({ pod }) => pod?.server?.peerPort ?? []);
    const isOrdinary = ports.every(({ shows, trusts }) => shows === "own" && trusts.join() === "own");
    return isOrdinary ? undefined : "a member still uses the old CA";
}
