// Seeded properties. For a longer search, set QUORATE_SEED and QUORATE_SAMPLES, and give mocha --timeout 0.
import assert from "node:assert/strict";
import { MysqlCluster } from "../../components";
import { etcdEngine } from "../../components/engines/etcd";
import { mysqlEngine } from "../../components/engines/mysql";
import { Problems } from "../../components/lib/validation/problems";
import { checkChange } from "../../components/workload/guards/changes";
import { arbitraryArgs, Dice } from "../support/arbitrary-args";
import { assertAcceptable } from "./support/acceptable";
import { dataComponents, kubernetesObjectsIn } from "./support/clusters";
import type { Run } from "./support/program";
import { firstAccepted, forArgs, type Sample } from "./support/samples";

const seed = Number(process.env.QUORATE_SEED ?? 1);
const sampleCount = Number(process.env.QUORATE_SAMPLES ?? 2);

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
            checkChange(
                Component === MysqlCluster ? mysqlEngine : etcdEngine,
                {},
                factsOf(before),
                factsOf(after),
                problems,
            );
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
