// Hooks on the StatefulSet, which see it after the user's transforms.
import * as pulumi from "@pulumi/pulumi";
import { previewHook } from "../validation/hook";
import { mistake } from "../validation/problems";
import { type Members, restartWarning } from "./restarts";

export function memberHooks(
    component: pulumi.Resource,
    name: string,
    namespace: pulumi.Output<string>,
): pulumi.ResourceHookBinding {
    let expected: string | undefined;
    namespace.apply((home) => (expected = `${home}/${name}`));
    return {
        // Another name is the one replacement that `ignoreChanges` does not prevent, and it creates before it deletes.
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
                    ? restartWarning(before, after)
                    : "The members may restart: some of their arguments are not known yet.";
            if (warning) await pulumi.log.warn(warning, component);
        }),
    };
}
