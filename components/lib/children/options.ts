import type * as pulumi from "@pulumi/pulumi";
import { dropEmptyMaps } from "./empty-maps";
import { claimObjects } from "./unique-objects";

/** The component's options, with what applies to every Kubernetes object below it. */
export function withChildRules(
    component: string,
    opts: pulumi.ComponentResourceOptions | undefined,
): pulumi.ComponentResourceOptions {
    // These are `transformations`, since Pulumi's mocks cannot run `transforms`.
    return { ...opts, transformations: [...(opts?.transformations ?? []), dropEmptyMaps, claimObjects(component)] };
}
