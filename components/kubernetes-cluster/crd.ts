import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { resourceType } from "../../agent/contract/kubernetes-cluster";

/** Upstream's definition, which ships in a form that Kubernetes stopped serving in 1.22. Like it, this checks no field. */
export function applyCrd(child: string, parent: pulumi.Resource): pulumi.Resource {
    const { group, version, kind, plural } = resourceType;
    const anyObject = { type: "object", x_kubernetes_preserve_unknown_fields: true };
    // A patch, which any number of stacks can share. Deleting the definition would delete all their clusters.
    return new k8s.apiextensions.v1.CustomResourceDefinitionPatch(
        child,
        {
            metadata: { name: `${plural}.${group}` },
            spec: {
                group,
                names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase(), shortNames: ["ecs"] },
                scope: "Namespaced",
                versions: [
                    {
                        name: version,
                        served: true,
                        storage: true,
                        subresources: { status: {} },
                        additionalPrinterColumns: [
                            { name: "Status", type: "string", jsonPath: ".status.phase" },
                            { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
                        ],
                        schema: {
                            openAPIV3Schema: { type: "object", properties: { spec: anyObject, status: anyObject } },
                        },
                    },
                ],
            },
        },
        { parent, retainOnDelete: true },
    );
}
