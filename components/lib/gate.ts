import * as pulumi from "@pulumi/pulumi";

/** Gives a value to its consumers once the cluster serves. */
export type Gate = <T>(value: pulumi.Input<T>) => pulumi.Output<T>;

/**
 * The result depends on `anchor`, which is never replaced, and not on `awaited`. Before Pulumi replaces a Job it
 * deletes whatever would be replaced if the Job's outputs changed, which would include the user's Deployment.
 */
export function gateOn(anchor: pulumi.CustomResource, ...awaited: pulumi.Resource[]): Gate {
    const done = Promise.all(awaited.map(({ urn }) => new Promise<void>((resolve) => urn.apply(() => resolve()))));
    return <T>(value: pulumi.Input<T>) =>
        pulumi.all([value, anchor.urn, done]).apply(([resolved]): unknown => resolved) as pulumi.Output<T>;
}
