// What becomes of a claim and a pod that are deleted while their node is lost.
import { claimName } from "../../../agent/contract/names";
import { Files } from "./files";
import { removePod } from "./kubelet";
import { Member } from "./member";
import type { World } from "./world";

export const claimOf = ({ api }: World, { name }: Member) =>
    api.find("persistentvolumeclaims", claimName(name))?.metadata;

export function deleteClaim(world: World, member: Member, uid: string | undefined): void {
    if (claimOf(world, member)?.uid !== uid) return;
    world.api.patch("persistentvolumeclaims", claimName(member.name), { metadata: { deletionTimestamp: "now" } });
    world.tell(`${member.name}: its claim is deleted`);
}

/** A deleted claim stays for as long as a scheduled pod uses it. The next one's volume is on a node that works. */
export function releaseClaim(world: World, member: Member): void {
    if (!claimOf(world, member)?.deletionTimestamp || (member.pod && member.pod.stage !== "pending")) return;
    world.api.remove("persistentvolumeclaims", claimName(member.name));
    Object.assign(member, { volume: new Files(), nodeLost: undefined, cut: undefined, lacksApi: undefined });
    if (member.pod) member.pod.lacksClaim = true;
    world.tell(`${member.name}: its claim is gone`);
}

/** Only the object goes. The pod's processes run on, with the old volume, until their kubelet hears of it. */
export function forceDeletePod(world: World, member: Member): void {
    world.tell(`${member.name}: its pod is deleted by force`);
    if (member.pod!.stage === "pending") return removePod(world, member);
    world.members[world.members.indexOf(member)] = new Member(member.name, world.servers);
    world.orphans.push(member);
    world.api.remove("pods", member.name);
}
