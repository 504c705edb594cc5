// What each fault, and each `pulumi up`, does to the world.
import { claimName } from "../../../agent/contract/names";
import type { Event } from "../history";
import { keepsMajority } from "../invariants/data";
import { deletePod } from "./controller";
import { Files } from "./files";
import { startJob } from "./job";
import { killed, removePod, stopAgent, stopServer } from "./kubelet";
import { createObjects, updateObjects } from "./stack";
import type { World } from "./world";

export function heal(world: World): void {
    world.apiUp = true;
    world.oldCannotDial = false;
    for (const member of world.nodes) {
        member.cut = member.nodeLost = member.lacksApi = member.kubeletDead = member.diskFault = undefined;
        if (member.pod) member.pod.frozen = member.pod.sidecar = member.pod.freezesAt = undefined;
    }
}

export function apply(
    world: World,
    event: Exclude<Event, { do: "run" | `await-${string}` | "expect-writes" | "destroy" }>,
    reckless: boolean,
): unknown {
    const { members } = world;
    const member = members["member" in event ? event.member : 0]!;
    const { pod, data } = member;
    const mayLoseData = reckless || keepsMajority(world, member);
    switch (event.do) {
        case "up":
            updateObjects(world, event);
            return startJob(world);
        case "kill-server":
            return stopServer(world, member, killed);
        case "kill-agent":
            return stopAgent(world, member);
        case "delete-pod":
            return deletePod(world, member, "by hand");
        case "lose-node":
            member.nodeLost = true;
            member.firstLostAt ??= world.seconds;
            return removePod(world, member);
        case "cut-from-peers":
            return (member.cut = "peers");
        case "cut-from-all":
            member.cut = "all";
            member.firstLostAt ??= world.seconds;
            return pod?.agent?.api.interruptWatches();
        case "reach-peers-again":
            for (const each of world.nodes.filter(({ cut }) => cut === "all")) {
                Object.assign(each, { cut: undefined, lacksApi: true });
                if (each.pod) each.pod.frozen = undefined;
            }
            return;
        case "thaw":
            return pod && (pod.frozen = pod.freezesAt = undefined);
        case "freeze":
            return pod && (pod.frozen = true);
        case "freeze-sidecar":
            return pod?.stage === "running" && pod.agent && (pod.sidecar = "frozen");
        case "crash-sidecar":
            if (pod?.stage !== "running") return;
            pod.sidecar = "crashing";
            return stopAgent(world, member);
        case "cut-from-api":
            member.cut = undefined;
            member.lacksApi = true;
            return pod?.agent?.api.interruptWatches();
        case "stop-kubelet":
            return (member.kubeletDead = true);
        case "stall-disk":
        case "fill-disk":
            return (member.diskFault = event.do === "stall-disk" ? "stalled" : "full");
        case "freeze-at-patch":
            return pod && (pod.freezesAt = event.of);
        case "delete-claim":
        case "empty-volume":
            if (!mayLoseData) return;
            removePod(world, member);
            member.volume = new Files();
            return event.do === "delete-claim" && world.api.remove("persistentvolumeclaims", claimName(member.name));
        case "corrupt-data":
            // Only etcd's agent promises to heal this, and only for data that it has seen in use.
            if (!mayLoseData || world.servers.name !== "etcd" || !data || !member.marker?.started) return;
            // A lone member has no peer to show that its flags work, and so that its data is at fault.
            if (world.old && world.spec.replicas === 1) return;
            data.corrupt = true;
            return stopServer(world, member, killed);
        case "fragment":
            return members.forEach(
                (each) => each.data && Object.assign(each.data, { fragmented: true, large: event.large }),
            );
        case "kill-job":
            return world.job && startJob(world);
        case "stop-api":
            world.apiUp = false;
            return members.forEach((each) => each.pod?.agent?.api.interruptWatches());
        case "kill-all-servers":
            return members.forEach((each) => stopServer(world, each, killed));
        case "delete-all-pods":
            return members.forEach((each) => deletePod(world, each, "by hand"));
        case "destroy-and-up":
            for (const each of members) removePod(world, each);
            createObjects(world);
            return startJob(world);
        case "stop-old":
        case "cut-old": {
            const old = world.oldMembers[event.member];
            if (!old || event.do === "cut-old") return old && (old.cut = "peers");
            old.nodeLost = true;
            return stopServer(world, old, killed);
        }
        case "remove-by-hook":
            return mayLoseData && !world.secondStepBegan && world.servers.removeByHook?.(member);
        case "uninstall-old":
            return world.oldMembers.forEach((old) => (stopServer(world, old, killed), (old.volume = new Files())));
        case "block-old-dials":
            return (world.oldCannotDial = true);
        case "heal":
            return heal(world);
    }
}
