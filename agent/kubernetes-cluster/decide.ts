// The next step of an update, from the resource as it is.
import { failureOf, type Observed } from "./observe";

export type Step =
    | { do: "finish" }
    | { do: "fail"; message: string }
    /** `takenUp` is true once a controller has the request in hand, or none is expected any more. */
    | { do: "wait"; for: string; takenUp: boolean }
    | { do: "recordAttempt" }
    | { do: "markUnattended" }
    | { do: "request"; operation: "creating" | "scaling-up" | "scaling-down" }
    /** Takes back a scaling that failed, since the controller has no way from Failed to Running but another Job. */
    | { do: "withdraw"; operation: "scale-up-finished" | "scale-down-finished" };

/** A controller that runs answers a request within moments. */
export const controllerTimeoutSeconds = 10;

const requests = ["creating", "scaling-up", "scaling-down"];

export const attemptOf = ({ generation }: Observed, retry: string): string => `${generation}/${retry}`;

/** Undefined when the controller has installed just the nodes that are asked for. */
function scaling({ nodes, installedNodes = nodes }: Observed): Step | undefined {
    const added = nodes.filter((node) => !installedNodes.includes(node));
    const removed = installedNodes.filter((node) => !nodes.includes(node));
    if (added.length > 0 && removed.length > 0) {
        const message = `nodeList adds ${added.join(", ")} and removes ${removed.join(", ")}. The controller would do only one of the two. Add in one update, and remove in the next.`;
        return { do: "fail", message };
    }
    if (added.length > 0) return { do: "request", operation: "scaling-up" };
    return removed.length > 0 ? { do: "request", operation: "scaling-down" } : undefined;
}

function afterFailure(seen: Observed): Step {
    if (seen.operation.startsWith("creat")) return { do: "request", operation: "creating" };
    if (!seen.installedNodes) return failed(seen);
    const operation = seen.operation.includes("down") ? "scale-down-finished" : "scale-up-finished";
    return scaling(seen) ?? { do: "withdraw", operation };
}

function failed(seen: Observed): Step {
    const message = `The cluster is Failed after ${failureOf(seen)}. To try again, correct the arguments or change triggers.retry.`;
    return { do: "fail", message };
}

/** `quietSeconds` is how long the phase and the operation have been as they are. */
export function decide(seen: Observed, retry: string, quietSeconds: number): Step {
    const { phase, operation, lastAttempt } = seen;
    if (seen.deleting) {
        return { do: "fail", message: "The cluster is being deleted. Finish that with pulumi destroy." };
    }
    const isNewAttempt = lastAttempt !== attemptOf(seen, retry);
    const settled = phase === "Running" && !requests.includes(operation) && !operation.endsWith("-failed");
    const change = settled ? scaling(seen) : undefined;
    if (change) return change;
    // With no attempt on record, the failure is that of the creation itself, which nobody has been told of yet.
    if (phase === "Failed" && isNewAttempt && lastAttempt !== undefined) return afterFailure(seen);
    if (isNewAttempt) return { do: "recordAttempt" };
    if (settled) return { do: "finish" };

    const mayStillAnswer = quietSeconds < controllerTimeoutSeconds;
    if (phase === "Failed") {
        // The controller ignores a request to create for as long as there is a reason.
        const pending = requests.includes(operation) && !(operation === "creating" && seen.reason);
        if (!pending || !mayStillAnswer) return failed(seen);
        return { do: "wait", for: `the controller to take up ${operation}`, takenUp: false };
    }
    if (phase !== "")
        return {
            do: "wait",
            for: `Running; the phase is ${phase}, and the operation ${operation}`,
            takenUp: phase !== "Running",
        };
    if (!mayStillAnswer && !seen.unattended) return { do: "markUnattended" };
    return { do: "wait", for: "a controller to reconcile the resource; is one running?", takenUp: seen.unattended };
}
