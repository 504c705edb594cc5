import * as pulumi from "@pulumi/pulumi";
import { AsyncResource } from "node:async_hooks";
import { Problems } from "./validation/problems";

/** `inputs` are what the component passes to `super()`, in which a value that a preview does not know is `pulumi.unknown`. */
export type ChangeCheck<Applied, Inputs> = (applied: Applied, inputs: Inputs, problems: Problems) => void;

let hookCount = 0;

/** Pulumi's mock monitor claims to support hooks, and then fails on the first. */
const runsHooks = (): boolean => typeof pulumi.runtime.getMonitor()?.registerResourceHook === "function";

/** A hook that runs in previews too, as a list that is empty under mocks. */
export function previewHook(name: string, run: pulumi.ResourceHookFunction): pulumi.ResourceHook[] {
    if (!runsHooks()) return [];
    // Called from another language, the SDK knows the engine only in the component's own context, and would log nowhere.
    const bound = AsyncResource.bind(run);
    // Hooks need unique names, and components under different parents may share one.
    return [new pulumi.ResourceHook(`quorate-${name}-${++hookCount}`, bound, { onDryRun: true })];
}

/**
 * The component's options, with a hook that fails a preview or an update before any child is touched. It compares
 * with the `applied` output that the component registered, and passes while there is none.
 */
export function withChangeGuard<Applied, Inputs>(
    kind: string,
    name: string,
    opts: pulumi.ComponentResourceOptions | undefined,
    check: ChangeCheck<Applied, Inputs>,
): pulumi.ComponentResourceOptions | undefined {
    const guard = ({ oldOutputs, newInputs }: pulumi.ResourceHookArgs): void => {
        if (!oldOutputs?.applied) return;
        const problems = new Problems(`${kind} "${name}"`);
        check(oldOutputs.applied as Applied, newInputs as Inputs, problems);
        problems.throwIfAny();
    };
    return {
        ...opts,
        hooks: { ...opts?.hooks, beforeUpdate: [...previewHook(name, guard), ...(opts?.hooks?.beforeUpdate ?? [])] },
    };
}
