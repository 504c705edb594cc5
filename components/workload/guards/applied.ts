// Reads from the cluster which of the accepted values have taken effect. No Pulumi command can drop or advance that.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { stateName } from "../../../agent/contract/names";
import type { AppliedRecord } from "../../../agent/contract/record";
import { isReversible, type TakeOverRecord } from "../../../agent/contract/take-over";
import { hidingLiveObject } from "../../lib/children/waiting";
import { valueOf } from "../../lib/outputs";
import { stackState } from "../../lib/stack-state";
import type { GuardedValues } from "./changes";

/** Where the accepted values put the cluster. */
export interface ClusterLocation {
    prefix: string;
    cluster: string;
    namespace: string;
    parent: pulumi.Resource;
}

/** Resolves to undefined for a cluster that was never bootstrapped. */
export type AppliedReader = (accepted: GuardedValues, where: ClusterLocation) => Promise<GuardedValues | undefined>;

function stageOf({ phase }: TakeOverRecord): GuardedValues["takeOver"] {
    return phase === "abandoned" || phase === "complete" ? phase : isReversible({ phase }) ? "joining" : "removing";
}

export const readApplied: AppliedReader = async (stored, { prefix, cluster, namespace, parent }) => {
    // Where there is no record to tell, a promotion or a second step that was asked for counts as done.
    const accepted: GuardedValues = {
        ...stored,
        ...(stored.replicateFrom === "promote" && { replicateFrom: undefined }),
        ...(stored.takeOver === "removing" && { takeOver: "complete" }),
    };
    // Reading an object that does not exist would fail the update, so Pulumi's state is asked first.
    const stack = await stackState();
    if (stack) {
        if (!stack.find("kubernetes:apps/v1:StatefulSet", namespace, cluster)) return undefined;
        // An object that was only rendered to YAML has no uid.
        if (!stack.find("kubernetes:core/v1:ConfigMap", namespace, stateName(cluster))?.metadata?.uid) return accepted;
    }
    const [child, opts] = [`${prefix}-applied`, { parent, protect: false, ...hidingLiveObject }];
    const state = await valueOf(
        k8s.core.v1.ConfigMap.get(child, `${namespace}/${stateName(cluster)}`, opts).data.apply((data) => ({
            ...data,
        })),
    );
    if (!state) return accepted;
    if (!state.record) return undefined;
    const record = JSON.parse(state.record) as AppliedRecord;
    const takeOver = record.takeOver && stageOf(record.takeOver);
    const { version = "", storage, replication } = record;
    const replicateFrom = replication?.source && ("follow" as const);
    // The members of a take-over keep to its version before all of them have served.
    const joinedWith = takeOver === "joining" ? record.takeOver?.version : undefined;
    const hibernating = record.hibernatingSince !== undefined;
    const applied = {
        ...accepted,
        version: joinedWith ?? version,
        size: storage?.size ?? "",
        replicateFrom,
        takeOver,
        hibernating,
    };
    if (version) return applied;
    // The first stack of a spread cluster succeeds before its member can serve, and so records no version.
    if (accepted.fixed.localMemberIndex && !state.error) return accepted;

    // No update has succeeded. If no member serves either, a setting may be what keeps them from it.
    const status = await valueOf(k8s.apps.v1.StatefulSet.get(child, `${namespace}/${cluster}`, opts).status);
    if (!status || status.readyReplicas) return applied;
    const { name = "", backend = "" } = accepted.fixed;
    return { ...applied, fixed: { name, namespace, backend } };
};
