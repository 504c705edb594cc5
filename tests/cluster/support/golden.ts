import assert from "node:assert/strict";
import type { Kubectl } from "../../../sandbox/clients/kubectl";

export function assertSubset(actual: object, expected: object) {
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected);
}

/** Asserts that the API server holds what it would make of upstream's object, defaults included. */
export async function assertStored(kubectl: Kubectl, golden: any) {
    const stored = await kubectl.get<any>(
        `${golden.kind}.${golden.apiVersion.split("/").reverse().join(".")}`.replace(/\.v1$/, ""),
        golden.metadata.name,
    );
    const twin = { ...golden, metadata: { ...golden.metadata, name: "twin" } };
    const expected = JSON.parse(
        await kubectl.run(["create", "--dry-run=server", "-o", "json", "-f", "-"], JSON.stringify(twin)),
    );
    const comparable = ({ metadata, spec }) => ({
        labels: metadata.labels,
        annotations: Object.entries(metadata.annotations ?? {}).filter(([key]) => !key.startsWith("pulumi.com/")),
        spec: {
            ...spec,
            clusterIP: spec.clusterIP === "None",
            clusterIPs: undefined,
            // Upstream's annotation for this is one that Kubernetes no longer reads.
            publishNotReadyAddresses:
                spec.publishNotReadyAddresses ??
                metadata.annotations?.["service.alpha.kubernetes.io/tolerate-unready-endpoints"] === "true",
        },
    });
    assert.deepEqual(comparable(stored), comparable(expected));
}
