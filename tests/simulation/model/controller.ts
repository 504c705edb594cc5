// The StatefulSet controller, and the deletion of pods.
import { claimName } from "../../../agent/contract/names";
import { Files } from "./files";
import { claimOf, releaseClaim } from "./lost-nodes";
import type { Member } from "./member";
import { epochMs } from "./scheduler";
import { cluster } from "./stack";
import type { World } from "./world";

function createMissingClaim(world: World, member: Member): void {
    const { api } = world;
    if (claimOf(world, member)) return;
    const { spec } = api.get("statefulsets", cluster).spec!.volumeClaimTemplates![0]!;
    api.create("persistentvolumeclaims", claimName(member.name), {
        spec: { ...spec, volumeName: `volume-${world.newId()}` },
        status: { phase: "Bound", capacity: spec!.resources!.requests },
    });
}

/** The controller does not watch claims, so a Pending pod gets a new one only when another pod's change wakes it. */
function replaceClaim(world: World, member: Member): void {
    const { pod } = member;
    if (!pod?.lacksClaim || claimOf(world, member)) return;
    const others = world.members.filter((other) => other !== member);
    const versions = others.map(({ name }) => world.api.find("pods", name)?.metadata?.resourceVersion).join();
    if ((pod.otherPodsAt ??= versions) === versions) return;
    createMissingClaim(world, member);
    pod.lacksClaim = false;
}

function createPod(world: World, member: Member): void {
    const { api, template } = world;
    // The controller waits for a claim that is being deleted, unless its cache has yet to show that.
    const lacksClaim = claimOf(world, member)?.deletionTimestamp !== undefined;
    if (lacksClaim && world.scheduler.random.oneIn(2)) return;
    createMissingClaim(world, member);
    const labels = { "controller-revision-hash": template.revision };
    const container = () => ({ starts: 0, startedAt: 0, notBefore: 0 });
    member.pod = {
        uid: api.create("pods", member.name, { metadata: { labels } }),
        address: `address-${world.newId()}`,
        lacksClaim,
        template,
        files: new Files(),
        stage: "pending",
        containers: { server: container() },
        failedProbes: Infinity,
    };
    world.tell(`${member.name}: gets a pod (${template.revision})`);
}

/** Asks the kubelet to stop the pod. */
export function deletePod(world: World, { name, pod }: Member, why: string, gracePeriodSeconds?: number): void {
    if (!pod || pod.termination) return;
    pod.termination = { deadline: world.seconds + (gracePeriodSeconds ?? world.servers.gracePeriodSeconds) };
    const deletionTimestamp = new Date(epochMs + pod.termination.deadline * 1000).toISOString();
    world.api.patch("pods", name, { metadata: { deletionTimestamp } });
    world.tell(`${name}: its pod is deleted (${why})`);
}

export function controlStatefulSet(world: World): void {
    if (!world.apiUp) return;
    const { api, scale, template } = world;
    const observedGeneration = api.get("statefulsets", cluster).metadata!.generation;
    api.patch("statefulsets", cluster, { status: { observedGeneration, updateRevision: template.revision } });
    world.members.forEach((member, ordinal) => {
        if (world.destroying) deletePod(world, member, "its StatefulSet is deleted");
        else if (ordinal >= scale) deletePod(world, member, "it is beyond the scale");
        else if (!member.pod) createPod(world, member);
        releaseClaim(world, member);
        replaceClaim(world, member);
    });
}
