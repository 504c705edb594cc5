// What may not change once a cluster has served. Each refusal gives the safe way to the same end.
import * as pulumi from "@pulumi/pulumi";
import { quantityOf } from "../../../agent/contract/quantity";
import type { Problems } from "../../lib/validation/problems";
import type { Engine } from "../../model/engine";
import { isEarlier, parseVersion, type VersionPolicy } from "../../model/versions";

/** The arguments that cannot change, by path. An argument that is left out is the empty string. */
export type Fixed = Record<string, string>;

/** The arguments that the guard compares between updates. */
export interface GuardedValues {
    fixed: Fixed;
    /** Major and minor. */
    version: string;
    size: string;
    /** Absent without `replicateFrom`. */
    replicateFrom?: "follow" | "promote";
    /** Absent without `takeOver`. A program never asks for "complete", which only the cluster's record tells. */
    takeOver?: "joining" | "abandoned" | "removing" | "complete";
    hibernating?: boolean;
    /** Absent unless the program gives one. */
    image?: string;
}

/** By a fixed argument's path: why it cannot change, and the safe way to the same end. */
export type Reasons = Record<string, { reason: string }>;

export const byRestoring = "To get there, declare a second cluster with `restore`, and move the clients to it.";
export const inMemberAddresses = `The members know each other by it. ${byRestoring}`;

const anotherCluster = { reason: `That would be another, empty cluster. ${byRestoring}` };

const commonReasons: Reasons = {
    name: anotherCluster,
    namespace: anotherCluster,
    backend: {
        reason: "The two cannot share members. To get there, restore a snapshot into a second cluster with restore.file.",
    },
    "storage.className": { reason: `A volume cannot change its class. ${byRestoring}` },
};

const isKnown = (value: unknown): value is string => typeof value === "string" && value !== pulumi.runtime.unknownValue;
const shown = (value: string): string => (value === "" ? "left out" : JSON.stringify(value));

function checkFixed(reasons: Reasons, applied: Fixed, wanted: Record<string, unknown>, problems: Problems): void {
    for (const [path, was] of Object.entries(applied)) {
        const value = wanted[path];
        if (!isKnown(value) || value === was) continue;
        const { reason } = reasons[path] ?? commonReasons[path] ?? { reason: byRestoring };
        problems.say(`${path} is ${shown(value)}, but it was ${shown(was)}, and cannot change. Set it back. ${reason}`);
    }
}

function checkVersion(policy: VersionPolicy, was: string, value: string, problems: Problems): void {
    const step = policy.requiredStep(parseVersion(was), parseVersion(value));
    if (isEarlier(value, was)) {
        const way = "To go back, restore a backup from before the upgrade into a second cluster.";
        problems.add("version", value, `The cluster runs ${was}, and cannot be downgraded. Set it back. ${way}`);
    } else if (step) {
        problems.add("version", value, `The cluster runs ${was}, and cannot skip a version. Update to ${step} first.`);
    }
}

function checkTakeOver(applied: GuardedValues, wanted: GuardedValues, problems: Problems): void {
    const [was, value] = [applied.takeOver, wanted.takeOver];
    if (!was && value) {
        problems.say(
            "takeOver is set, but the cluster exists already, with data of its own. Remove it, or take over under another name.",
        );
    } else if (was === "removing" && !value) {
        problems.say(
            "takeOver is left out, but the take-over is not complete. Set it back, and run pulumi up until it succeeds.",
        );
    } else if (was && was !== "complete" && !value) {
        problems.say(
            "takeOver is left out, but the old members were never removed. Set it back, with takeOver.removeOldMembers to go on. To give up, set takeOver.abandon, and then remove the component.",
        );
    } else if (value === "abandoned" && (was === "removing" || was === "complete")) {
        problems.add("takeOver.abandon", true, "The old members are being removed or are gone. Remove it.");
    }
    const besideOld = was === "joining" || was === "removing";
    if (besideOld && applied.version && isKnown(wanted.version) && isEarlier(applied.version, wanted.version)) {
        const fix = `The members joined the old cluster with ${applied.version}. Set it back, and upgrade once the take-over is complete.`;
        problems.add("version", wanted.version, fix);
    }
}

/** `reasons` are those of the component's own fixed arguments. */
export function checkChange(
    engine: Engine,
    reasons: Reasons,
    applied: GuardedValues,
    wanted: GuardedValues,
    problems: Problems,
): void {
    checkFixed(reasons, applied.fixed, wanted.fixed, problems);
    if (applied.version && wanted.version && isKnown(wanted.version)) {
        const fix = `The cluster hibernates with ${applied.version}. Set it back, and upgrade once the cluster is awake.`;
        if (applied.hibernating && isEarlier(applied.version, wanted.version))
            problems.add("version", wanted.version, fix);
        else checkVersion(engine.versions, applied.version, wanted.version, problems);
    }
    // An image may hold another version, and on waking every member would upgrade its data at once.
    if (applied.hibernating && isKnown(wanted.image) && wanted.image && wanted.image !== applied.image)
        problems.add(
            "image",
            wanted.image,
            "The cluster hibernates. Set it back, and change it once the cluster is awake.",
        );
    checkTakeOver(applied, wanted, problems);
    if (applied.replicateFrom && !wanted.replicateFrom) {
        problems.say(
            "replicateFrom is left out, but the cluster has not been promoted, and takes no writes. Set it back, and promote the cluster with replicateFrom.promote first.",
        );
    }
    if (isKnown(wanted.size) && (quantityOf(wanted.size) ?? 0) < (quantityOf(applied.size) ?? 0)) {
        problems.add(
            "storage.size",
            wanted.size,
            `The volumes have ${applied.size}, and cannot shrink. Set it back. ${byRestoring}`,
        );
    }
}
