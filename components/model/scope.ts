import type * as pulumi from "@pulumi/pulumi";
import type { Labels } from "./kubernetes";

/** The parent, names, namespace and labels that a component gives its children. */
export interface ChildScope {
    parent: pulumi.Resource;
    /** Starts each child's Pulumi name. */
    prefix: string;
    /** Starts each child's Kubernetes name. */
    cluster: string;
    namespace: pulumi.Output<string>;
    labels: pulumi.Input<Labels>;
}
