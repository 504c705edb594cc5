import assert from "node:assert/strict";
import { errorIsShown } from "../../agent/contract/progress";
import { lacksPod } from "../../components/pods/job-admission";
import { causeIn } from "../../components/pods/job-errors";

/** The provider's error for a failed Job, with what it heard of the pod. */
const failure = (...heard: string[]) =>
    [
        "4 errors occurred:",
        'the Kubernetes API server reported that "db/a-check" failed to fully initialize or become live',
        "[BackoffLimitExceeded] Job has reached the specified backoff limit",
        ...heard.map((message) => `[Pod db/a-check-x7k2p]: ${message}`),
    ].join("\n\t* ");

describe("the cause of a failed Job", () => {
    const unready = "containers with unready status: [check]";

    it("is the pod's last message, with all of its lines", () => {
        const error = failure(unready, `${unready}[Error] The bucket is missing.\nCreate it.`);
        assert.equal(causeIn(error), "The bucket is missing.\nCreate it.");
    });

    it("names the arguments when the image cannot be pulled", () => {
        const cause = causeIn(failure(`${unready}[ErrImagePull] not found`, "[ContainerStatusUnknown] Gone"));
        assert.match(cause, /^The Job's pod cannot pull its image\. Check registry\.agentImage.*\n.*not found$/);
    });

    it("names scratchClassName when no node has room", () => {
        assert.match(
            causeIn(failure("0/3 nodes are available: 3 Insufficient ephemeral-storage.")),
            /Set backup\.scratchClassName/,
        );
    });

    it("is left out when it is shown already, or the pod said nothing", () => {
        assert.equal(causeIn(failure(`${unready}[Error] ${errorIsShown}: kubectl logs`)), undefined);
        assert.equal(causeIn(failure(unready)), undefined);
    });
});

describe("a Job", () => {
    const startTime = "2026-01-01T00:00:00Z";

    it("lacks its pod only once its controller has seen it and counts none", () => {
        assert.equal(lacksPod({ startTime }), true);
        assert.equal(lacksPod({}), false);
        for (const counted of [{ active: 1 }, { succeeded: 1 }, { failed: 1 }, { terminating: 1 }])
            assert.equal(lacksPod({ startTime, ...counted }), false);
        assert.equal(lacksPod({ startTime, uncountedTerminatedPods: { succeeded: ["uid"], failed: [] } }), false);
    });
});
