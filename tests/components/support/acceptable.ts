// What the API server demands of names, labels and annotations.
import assert from "node:assert/strict";
import { containersOf, kubernetesObjectsIn } from "./clusters";
import { templateOf } from "./pod-rules";
import type { Run } from "./program";

export const dnsLabel = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
export const subdomain = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const labelText = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;
const serviceName = /^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/;
// Kubernetes adds 11 characters to these names, and puts the result in a label.
const stem = /^[a-z0-9]([a-z0-9-]{0,50}[a-z0-9])?$/;
const nameRules: Record<string, RegExp> = { Service: serviceName, Job: dnsLabel, CronJob: stem, StatefulSet: stem };

function assertMetadata({ labels = {}, annotations = {} }: any): void {
    for (const [key, value] of Object.entries({ ...labels, ...annotations })) {
        const [name = "", prefix = "none"] = key.split(/\/(.*)/, 2).reverse();
        assert.match(name, labelText);
        assert.match(prefix, subdomain);
        assert.equal(typeof value, "string", key);
    }
    for (const value of Object.values<string>(labels)) if (value !== "") assert.match(value, labelText);
}

export function assertAcceptable(run: Run): void {
    for (const { inputs } of kubernetesObjectsIn(run)) {
        const { kind, metadata, spec } = inputs;
        assert.match(metadata.name, nameRules[kind] ?? subdomain);
        assert.match(metadata.namespace, dnsLabel);
        assertMetadata(metadata);
        assertMetadata({ labels: spec?.selector?.matchLabels ?? spec?.selector });
        const pod = templateOf(inputs);
        if (!pod) continue;
        assertMetadata(pod.metadata);
        assertMetadata({ labels: pod.spec.nodeSelector });
        for (const { name } of [...containersOf(pod), ...pod.spec.volumes]) assert.match(name, dnsLabel);
    }
}
