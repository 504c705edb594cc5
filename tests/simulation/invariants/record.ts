// What a write of the cluster record may do.
import type { ClusterRecord } from "../../../agent/core/record";
import { emptyLog, sharedPart } from "../model/log";
import type { Member } from "../model/member";
import type { World } from "../model/world";
import type { Agent } from "../ports/agent";
import { checkPhase } from "./take-over";
import { Violation } from "./violation";

function checkEmpty(world: World, members: Member[]): void {
    const holder = members.find((member) => world.servers.holdsData(member));
    if (holder) throw new Violation("a cluster is bootstrapped once", `${holder.name} holds data.`);
}

function checkAskedFor({ spec }: World): void {
    if (!spec.triggers.recover) throw new Violation("a recovery is asked for", "Nobody did.");
}

/** An explicit recovery promises no more than the data of the member that it starts from. */
function giveUpOtherData(world: World, { memberships, recoveringFrom }: ClusterRecord): void {
    for (const { name, marker } of world.members)
        if (memberships[name]?.phase !== "established") world.abandoned.add(marker?.volume);
    world.acknowledged = sharedPart(world.acknowledged, world.member(recoveringFrom!).data?.log ?? emptyLog);
}

/** Called before `next` becomes the world's record. */
export function checkRecordChange({ world, member, process }: Agent, next: ClusterRecord): void {
    const { record, lastRecord, members } = world;
    if (world.old) checkPhase(world, next);
    if (next.id !== lastRecord?.id) {
        if (record) throw new Violation("a cluster is bootstrapped once", `${process.name} does it a second time.`);
        return checkEmpty(world, members);
    }
    // With no record in the ConfigMap, this is a copy that is put back.
    if (!record) return;
    if (next.serial <= record.serial) {
        const detail = `${process.name} writes serial ${next.serial} over ${record.serial}.`;
        throw new Violation("no change to the record is overwritten", detail);
    }
    for (const each of members) {
        const { lostClaim } = next.memberships[each.name] ?? {};
        const isNew = member && lostClaim && lostClaim !== record.memberships[each.name]?.lostClaim;
        if (isNew) world.replacements.checkGivenUp(each);
    }
    if (member) return;
    if (next.bootstrappedAt !== record.bootstrappedAt) {
        checkAskedFor(world);
        checkEmpty(
            world,
            members.filter(({ name }) => next.memberships[name]),
        );
        world.acknowledged = emptyLog;
    } else if (next.recoveries !== record.recoveries) {
        checkAskedFor(world);
        giveUpOtherData(world, next);
    }
    const removed = members.find(({ name }) => record.memberships[name] && !next.memberships[name]);
    if (removed) world.job!.look.checkRemoval(removed);
}
