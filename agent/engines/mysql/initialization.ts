import type { Pod } from "kubernetes-types/core/v1";
import { containerNames } from "../../contract/names";
import { crashOf, explainCrash } from "../../core/kubernetes/pods";
import type { Clock } from "../../core/ports/clock";
import { causeInLog } from "../../core/server-log";
import { Stopwatch } from "../../core/timing";
import { mysqlRollout } from "./rollout-policy";

const container = containerNames.initialize;
const leftovers = /has files in it/;

/** Long enough for an update to read the cause. A new pod then tries again, in case that has passed. */
const holdSeconds = 60;

/** A failed initialisation may leave files behind, and each later attempt in that pod then complains only of those. */
export class Initialization {
    /** Why mysqld gave up, once the pod's status has stopped telling. */
    fault: string | undefined;
    private firstFailure: string | undefined;
    private readonly stopwatch: Stopwatch;

    constructor(clock: Clock) {
        this.stopwatch = new Stopwatch(clock);
    }

    /** Whether it is time for a new pod, whose init container removes the files. */
    needsNewPod(pod: Pod | undefined): boolean {
        const status = pod?.status?.initContainerStatuses?.find(({ name }) => name === container);
        for (const ended of [status?.lastState?.terminated, status?.state?.terminated]) {
            const { exitCode = 0, message = "" } = ended ?? {};
            // A signal is no fault of a setting.
            if (exitCode === 0 || exitCode > 128 || leftovers.test(message)) continue;
            this.firstFailure ??= explainCrash(
                causeInLog(message),
                { container, exitCode },
                mysqlRollout.optionsArgument,
            );
        }
        const blocked = leftovers.test(crashOf(pod, container)?.message ?? "");
        if (blocked) this.fault = this.firstFailure;
        return blocked && (!this.fault || this.stopwatch.seconds("held", true) > holdSeconds);
    }
}
