// Hooks on the StatefulSet, which see it after the user's transforms. A secret input comes to them as an Output.
import * as pulumi from "@pulumi/pulumi";
import { previewHook } from "../../lib/hooks";
import { valueOf } from "../../lib/outputs";
import { type KubernetesObject, stackState } from "../../lib/stack-state";
import { mistake } from "../../lib/validation/problems";
import type { ClusterLayout } from "../../model/layout";
import { hibernationWarning, type Members, restartWarning, specOf } from "./restarts";

type Identified = { metadata?: pulumi.Input<KubernetesObject["metadata"]> } | undefined;

/** As "namespace/name", or undefined while a preview does not know it. */
async function idOf(object: Identified): Promise<string | undefined> {
    // The other metadata may be unknown while these two are known.
    const metadata = pulumi.Output.isInstance(object?.metadata) ? await valueOf(object.metadata) : object?.metadata;
    const { namespace, name } = (metadata ?? {}) as NonNullable<KubernetesObject["metadata"]>;
    const parts = await valueOf([namespace, name]);
    return parts?.every(Boolean) ? parts.join("/") : undefined;
}

/** For a create hook: the object's id, if Pulumi's state already has the resource under that same id. */
export async function replacedInPlace({ urn, newInputs }: pulumi.ResourceHookArgs): Promise<string | undefined> {
    const id = await idOf(newInputs);
    return id === (await idOf((await stackState())?.outputsOf(urn))) ? id : undefined;
}

/** Pulumi compares a provider only with the last update's, so it plans the replacement once for each change. */
export const afterProviderChange =
    "If the provider has changed, make sure that it names the cluster that has the data, and run the update again. Its revert is refused once too.";

export function memberHooks(
    component: pulumi.Resource,
    { name, namespace, engine, hibernates }: ClusterLayout,
): pulumi.ResourceHookBinding {
    return {
        // `ignoreChanges` prevents a replacement for a change of the spec. Any other starts with a create.
        beforeCreate: previewHook(name, async (args) => {
            if (hibernates) await pulumi.log.warn(hibernationWarning, component);
            const [expected, actual] = await Promise.all([
                idOf({ metadata: { name, namespace } } as unknown as Identified),
                idOf(args.newInputs),
            ]);
            if (!expected || !actual) return;
            if (actual !== expected) {
                throw mistake(
                    `A transform turns the StatefulSet ${expected} into ${actual}, which would be another, empty cluster. Remove the transform, and use the name and namespace arguments.`,
                );
            }
            if (!(await replacedInPlace(args))) return;
            const refusal = `Replacing the StatefulSet ${actual} would stop every member and can delete their volumes, so an update refuses it. Instead of --replace, use triggers.restart. ${afterProviderChange} If the StatefulSet is gone, refresh.`;
            // A preview may be wrong: it does not save its refresh, and takes an unknown kubeconfig for a new cluster.
            if (!pulumi.runtime.isDryRun()) throw mistake(refusal);
            await pulumi.log.warn(refusal, component);
        }),
        beforeUpdate: previewHook(name, async ({ oldInputs, newInputs }) => {
            const [before, after] = (await valueOf([oldInputs, newInputs] as Members[])) ?? [];
            const warning =
                before && after
                    ? restartWarning(engine, before, after)
                    : hibernates
                      ? hibernationWarning
                      : "The members may restart: some of their arguments are not known yet.";
            const others = (before && after && engine.warnings?.(specOf(before), specOf(after))) ?? [];
            for (const each of [warning, ...others]) if (each) await pulumi.log.warn(each, component);
        }),
    };
}
