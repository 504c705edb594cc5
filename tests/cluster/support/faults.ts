import assert from "node:assert/strict";
import type { Members } from "../../../sandbox/clients/members";
import { emptyVolume, liftAllFaults } from "../../../sandbox/faults";
import { waitFor } from "../../../sandbox/support/wait";
import type { Scenario } from "./scenario";

/** Runs `work` with a fault in place, and lifts it even if `work` fails. */
export async function during<T>(inject: () => Promise<unknown>, work: () => Promise<T>) {
    try {
        await inject();
        return await work();
    } finally {
        await liftAllFaults();
    }
}

/** Checks that the member restarts for that reason, and joins anew. */
export async function emptyVolumeInPlace(cluster: Members, member: string, server: string) {
    const joins = (await cluster.events("Joined")).length;
    await emptyVolume(cluster.kubectl.namespace, member, `data-${member}`, server);
    await waitFor(`${member} to join anew`, 180, async () => (await cluster.events("Joined")).length > joins);
    await cluster.whole();
    assert.match(
        (await cluster.events("Restarting")).join(),
        new RegExp(`${member} restarts, because its data is gone`),
    );
}

/**
 * Keeps the members' pods from being made again, as when their nodes are gone, until the result is called.
 * The rule applies to the scenario's namespace alone.
 */
export async function withholdPods(scenario: Scenario, members: string[]) {
    const { kubectl, namespace } = scenario;
    const apiVersion = "admissionregistration.k8s.io/v1";
    const metadata = { name: namespace };
    const resourceRules = [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }];
    const validations = [{ expression: `!(object.metadata.name in ${JSON.stringify(members)})`, message: "withheld" }];
    const matchResources = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } };
    const remove = () =>
        kubectl.run([
            "delete",
            "validatingadmissionpolicybinding,validatingadmissionpolicy",
            namespace,
            "--ignore-not-found",
        ]);
    scenario.atEnd(remove);
    await kubectl.apply({
        apiVersion,
        kind: "ValidatingAdmissionPolicy",
        metadata,
        spec: { matchConstraints: { resourceRules }, validations },
    });
    await kubectl.apply({
        apiVersion,
        kind: "ValidatingAdmissionPolicyBinding",
        metadata,
        spec: { policyName: namespace, validationActions: ["Deny"], matchResources },
    });

    const securityContext = {
        runAsNonRoot: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ["ALL"] },
        seccompProfile: { type: "RuntimeDefault" },
    };
    const probe = {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: members[0] },
        spec: { containers: [{ name: "c", image: "none", securityContext }] },
    };
    const isWithheld = () =>
        kubectl.run(["create", "--dry-run=server", "-f", "-"], JSON.stringify(probe)).then(
            () => false,
            (error) => /withheld/.test(error.message),
        );
    await waitFor("the rule to take effect", 20, isWithheld);
    return async () => {
        await remove();
        await waitFor("the rule to be lifted", 20, async () => !(await isWithheld()));
        // The controller has backed off by now, and looks again at once when its StatefulSet changes.
        await kubectl.run(["annotate", "statefulset", "--all", "--overwrite", `test/nudged=${Date.now()}`]);
    };
}
