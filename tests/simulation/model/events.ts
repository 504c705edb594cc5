// What each fault, and each `pulumi up`, does to the world.
import type { Event } from "../history";
import { keepsMajority } from "./invariants";
import { startJob } from "./job";
import { crashServer, removePod, startAgent } from "./kubernetes";
import type { Member, World } from "./world";

function update(world: World, { replicas, change }: Extract<Event, { do: "up" }>): void {
    const { spec, template, engine } = world;
    const version = change === "version" ? engine.versions[1] : spec.version;
    const broken = change === "broken-template";
    // Any other update also corrects a broken template.
    if (change === "template" || broken || template.broken || version !== template.version) {
        world.template = { revision: world.newId("template"), version, broken };
    }
    const triggers = change === "recover" ? { recover: world.newId("request") } : spec.triggers;
    world.spec = {
        ...spec,
        revision: world.newId("revision"),
        replicas: replicas ?? spec.replicas,
        version,
        triggers,
    };
    startJob(world);
}

function killServer(world: World, member: Member): void {
    if (member.pod?.server) crashServer(world, member, { exitCode: 137, message: "killed" });
}

function destroyAndUp(world: World): void {
    for (const member of world.members) removePod(world, member);
    world.record = undefined;
    world.scale = 1;
    startJob(world);
}

export function apply(world: World, event: Exclude<Event, { do: "run" }>, reckless: boolean): unknown {
    const member = world.members["member" in event ? event.member : 0]!;
    const mayLoseData = reckless || keepsMajority(world, member);
    switch (event.do) {
        case "up":
            return update(world, event);
        case "kill-server":
            return killServer(world, member);
        case "kill-agent":
            return member.pod?.agent.length && startAgent(world, member);
        case "delete-pod":
            return world.deletePod(member, "by hand");
        case "lose-node":
            member.nodeLost = true;
            return removePod(world, member);
        case "cut-from-peers":
            return (member.cut = "peers");
        case "cut-from-all":
            return (member.cut = "all");
        case "delete-claim":
        case "empty-volume":
            if (!mayLoseData) return;
            removePod(world, member);
            member.marker = member.data = undefined;
            return event.do === "delete-claim" && Object.assign(member, { claimed: false, volumeInfo: undefined });
        case "corrupt-data":
            // Only etcd's agent promises to heal this, and only for data that it has seen in use.
            if (!mayLoseData || world.engine.name !== "etcd" || !member.data || !member.marker?.started) return;
            member.data.corrupt = true;
            return killServer(world, member);
        case "kill-job":
            return world.job && startJob(world);
        case "stop-api":
            return (world.apiUp = false);
        case "kill-all-servers":
            return world.members.forEach((each) => killServer(world, each));
        case "delete-all-pods":
            return world.members.forEach((each) => world.deletePod(each, "by hand"));
        case "destroy-and-up":
            return destroyAndUp(world);
        case "heal":
            world.apiUp = true;
            return world.members.forEach((each) => (each.cut = each.nodeLost = undefined));
    }
}
