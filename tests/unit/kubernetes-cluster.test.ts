import assert from "node:assert/strict";
import { controllerTimeoutSeconds, decide } from "../../agent/kubernetes-cluster/decide";
import { observe, type Observed } from "../../agent/kubernetes-cluster/observe";
import { Teardown } from "../../agent/kubernetes-cluster/teardown";

const running: Observed = {
    phase: "Running",
    reason: "",
    jobName: "job-1",
    operation: "create-finished",
    nodes: ["a", "b"],
    installedNodes: ["b", "a"],
    generation: 2,
    lastAttempt: "2/token",
    unattended: false,
    deleting: false,
};

describe("the update of a KubernetesCluster", () => {
    const edited = { lastAttempt: "1/token" };
    const retried = { lastAttempt: "2/earlier" };
    const fresh = { phase: "", operation: "creating", installedNodes: undefined } as const;
    const uncreated = { ...fresh, phase: "Failed", reason: "no\n SSH" } as const;
    const unscaled = {
        phase: "Failed",
        operation: "scale-up-failed",
        nodes: ["a", "b", "c"],
    } satisfies Partial<Observed>;

    const cases: [string, Partial<Observed>, RegExp, number?][] = [
        ["finishes when the nodes are installed", {}, /^finish/],
        ["asks nothing of a running cluster on a retry", retried, /^recordAttempt/],
        ["scales up", { ...edited, nodes: ["a", "b", "c"] }, /^request scaling-up/],
        ["scales down", { ...edited, nodes: ["a"] }, /^request scaling-down/],
        ["refuses to scale both ways", { nodes: ["a", "c"] }, /^fail nodeList adds c and removes b/],
        [
            "does not take the old Running for the result",
            { operation: "scaling-up", nodes: ["a", "b", "c"] },
            /^wait.*false$/,
        ],
        ["waits for the phase to follow a failure", { ...unscaled, phase: "Running" }, /^wait/],
        [
            "waits for the phase to follow a success",
            { phase: "Scaling", operation: "scale-up-finished" },
            /^wait.*true$/,
        ],
        ["gives a controller time to appear", fresh, /^wait.*false$/],
        ["marks a resource that none takes up", fresh, /^markUnattended/, controllerTimeoutSeconds],
        ["marks it once", { ...fresh, unattended: true }, /^wait.*true$/, controllerTimeoutSeconds],
        ["reports the reason at once", uncreated, /^fail .*creating: no SSH\./],
        [
            "does not retry a creation that failed before it looked",
            { ...uncreated, lastAttempt: undefined },
            /^recordAttempt/,
        ],
        ["creates again for a new token", { ...uncreated, ...retried }, /^request creating/],
        [
            "creates again for a corrected spec",
            { ...uncreated, ...edited, operation: "create-failed" },
            /^request creating/,
        ],
        ["does not take the old Failed for the result", { ...uncreated, reason: "" }, /^wait/],
        [
            "reports a request that stays unanswered",
            { ...unscaled, operation: "scaling-up" },
            /^fail/,
            controllerTimeoutSeconds,
        ],
        ["names the Job where there is no reason", unscaled, /^fail .*scale-up-failed.*job-1/],
        ["scales again for a new token", { ...unscaled, ...retried }, /^request scaling-up/],
        [
            "withdraws a failed scaling that is reverted",
            { ...unscaled, ...edited, nodes: ["a", "b"] },
            /^withdraw scale-up-finished/,
        ],
        [
            "leaves a cluster that is being deleted alone",
            { ...unscaled, ...retried, deleting: true },
            /^fail .*being deleted/,
        ],
    ];
    for (const [title, seen, expected, quietSeconds = 0] of cases) {
        it(title, () =>
            assert.match(Object.values(decide({ ...running, ...seen }, "token", quietSeconds)).join(" "), expected),
        );
    }

    it("reads the installed nodes from the controller's record, if it has one", () => {
        const installed = (record: string) =>
            observe({ metadata: { annotations: { "app.kubernetes.io/spec": record } } }).installedNodes;
        assert.deepEqual(installed('{"cluster":{"nodeList":[{"ip":"a"}]}}'), ["a"]);
        assert.deepEqual(installed('{"cluster":{"nodeList":null}}'), []);
        assert.equal(installed(""), undefined);
    });
});

describe("the teardown of a KubernetesCluster", () => {
    /** The state after each version, given as its operation, with "!" while a delete is fresh. */
    function statesOf(...versions: string[]) {
        const teardown = new Teardown();
        return versions.map((version) => {
            const annotations = { "app.kubernetes.io/operation": version.replace("!", "") };
            const finalizers = version.endsWith("!") ? ["foregroundDeletion"] : [];
            teardown.see({ metadata: { annotations, finalizers, deletionTimestamp: "now" } });
            return teardown.state;
        });
    }

    it("is not due before a delete", () => {
        const teardown = new Teardown();
        teardown.see({ metadata: { annotations: { "app.kubernetes.io/operation": "create-finished" } } });
        assert.equal(teardown.state, "none");
    });

    it("is due again when a late result overwrites the request", () =>
        assert.deepEqual(statesOf("scaling-up!", "terminating", "scale-up-finished"), ["due", "requested", "due"]));

    it("is repeated once for each further delete, however briefly that shows", () =>
        assert.deepEqual(
            statesOf("terminate-failed", "terminate-failed!", "terminate-failed", "terminating", "terminate-failed"),
            ["failed", "due", "due", "requested", "failed"],
        ));

    it("does not take the first delete, or a restart, for a further delete", () => {
        assert.deepEqual(statesOf("terminating!", "terminate-failed!"), ["requested", "failed"]);
        assert.deepEqual(statesOf("terminate-failed!"), ["failed"]);
    });
});
