// Hooks on the StatefulSet, which see it after the user's transforms.
import * as pulumi from "@pulumi/pulumi";
import { previewHook } from "../../lib/hooks";
import { mistake } from "../../lib/validation/problems";
import type { ClusterLayout } from "../../model/layout";
import { type Members, restartWarning } from "./restarts";

export function memberHooks(
    component: pulumi.Resource,
    { name, namespace, engine }: ClusterLayout,
): pulumi.ResourceHookBinding {
    let expected: string | undefined;
    namespace.apply((ns) => (expected = `${ns}/${name}`));
    return {
        // `ignoreChanges` prevents every replacement but that by a new name, which starts with a create.
        beforeCreate: previewHook(name, ({ newInputs }) => {
            const { metadata } = newInputs as Members;
            const actual = `${metadata.namespace}/${metadata.name}`;
            if (
                expected === undefined ||
                actual === expected ||
                pulumi.containsUnknowns([metadata.name, metadata.namespace])
            )
                return;
            throw mistake(
                `A transform turns the StatefulSet ${expected} into ${actual}, which would be another, empty cluster. Remove the transform, and use the name and namespace arguments.`,
            );
        }),
        beforeUpdate: previewHook(name, async ({ oldInputs, newInputs }) => {
            const plain = await new Promise<Members[]>((resolve) =>
                pulumi.containsUnknowns(newInputs)
                    ? resolve([])
                    : pulumi.output([oldInputs, newInputs]).apply((both) => resolve(both as Members[])),
            );
            const [before, after] = plain;
            const warning =
                before && after
                    ? restartWarning(engine, before, after)
                    : "The members may restart: some of their arguments are not known yet.";
            if (warning) await pulumi.log.warn(warning, component);
        }),
    };
}
