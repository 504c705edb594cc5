// Seeded properties. For a longer search, set QUORATE_SEED and QUORATE_SAMPLES, and give mocha --timeout 0.
import assert from "node:assert/strict";
import { MysqlCluster } from "../../components";
import { checkChange } from "../../components/guards/changes";
import { Problems } from "../../components/validation/problems";
import { arbitraryArgs, Dice } from "../support/arbitrary-args";
import { containersOf, dataComponents, kubernetesObjectsIn } from "./support/clusters";
import { templateOf } from "./support/pod-rules";
import type { Run } from "./support/program";
import { firstAccepted, forArgs, type Sample } from "./support/samples";

const seed = Number(process.env.QUORATE_SEED ?? 1);
const sampleCount = Number(process.env.QUORATE_SAMPLES ?? 2);

const dnsLabel = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const subdomain = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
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

function assertAcceptable(run: Run): void {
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

/** By resource, what Kubernetes would not change in place. Jobs and the agent's code are replaced on purpose. */
function immutablesIn(run: Run): Map<string, unknown> {
    const entries = kubernetesObjectsIn(run).map(({ urn, kind, inputs }): [string, unknown] => {
        const { metadata, spec = {}, type, roleRef } = inputs;
        const { selector, serviceName, podManagementPolicy, ordinals, clusterIP } = spec;
        // A claim template's size stays as it was, and the agent grows the claims.
        const claims = spec.volumeClaimTemplates?.map((claim: any) => ({
            ...claim,
            spec: { ...claim.spec, resources: 0 },
        }));
        const own = { selector, serviceName, podManagementPolicy, ordinals, clusterIP, claims, type, roleRef };
        return [urn, { kind, name: metadata.name, namespace: metadata.namespace, ...own }];
    });
    return new Map(entries);
}

function copyPath(from: any, to: any, [key = "", ...rest]: string[]): void {
    if (rest.length === 0) to[key] = from?.[key];
    else copyPath(from?.[key], (to[key] = { ...to[key] }), rest);
}

for (const [index, Component] of dataComponents.entries()) {
    describe(`${Component.name}, given arbitrary arguments (seed ${seed}),`, () => {
        const dice = new Dice(seed * 10 + index);
        const factsOf = ({ run }: Sample): any => run.resources[0]!.inputs;
        const samples: Sample[] = [];

        function guardAccepts(before: Sample, after: Sample): boolean {
            const problems = new Problems("it");
            checkChange(Component === MysqlCluster ? "mysql" : "etcd", factsOf(before), factsOf(after), problems);
            return !problems.concerns("");
        }

        before(async () => {
            for (let count = 0; count < sampleCount; count++) {
                dice.slips = 0.15;
                const first = await firstAccepted(Component, () => arbitraryArgs(Component, dice));
                dice.slips = 0;
                // Everything else changes at once, so that an argument which the guard overlooks shows soon.
                const second = await firstAccepted(Component, () => {
                    const args = arbitraryArgs(Component, dice);
                    for (const path of [...Object.keys(factsOf(first).fixed), "version"])
                        copyPath(first.args, args, path.split("."));
                    return args;
                });
                samples.push(first, second);
            }
        });

        it("refuses them with a path, or gives objects whose names and labels Kubernetes accepts", () => {
            for (const { args, run } of samples) forArgs(args, () => assertAcceptable(run));
        });

        it("alters no immutable field in any change that its guard accepts", () => {
            const changes = samples.flatMap((before) =>
                samples
                    .filter((after) => after !== before && guardAccepts(before, after))
                    .map((after) => [before, after] as const),
            );
            assert.ok(changes.length >= sampleCount);
            for (const [before, after] of changes) {
                const [old, next] = [immutablesIn(before.run), immutablesIn(after.run)];
                forArgs([before.args, after.args], () => {
                    for (const [urn, fields] of old) {
                        // Only the discovery etcd, which holds nothing of its own, may go.
                        const holdsData = /StatefulSet::|v1beta2:EtcdCluster::/.test(urn) && !urn.includes("discovery");
                        if (holdsData || next.has(urn)) assert.deepEqual(next.get(urn), fields);
                    }
                });
            }
        });
    });
}
