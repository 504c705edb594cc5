// Decides when the controller is asked to tear the hosts down.
import type { ClusterResource } from "../contract/kubernetes-cluster";
import { observe } from "./observe";

/** `see` must get every version of the resource, since a repeated delete shows only for a moment. */
export class Teardown {
    private wasInForeground: boolean | undefined;
    private repeated = false;
    private latest: ClusterResource | undefined;

    see(resource: ClusterResource | undefined): void {
        // Each delete adds this finalizer anew, and the garbage collector soon removes it.
        const inForeground = resource?.metadata?.finalizers?.includes("foregroundDeletion") ?? false;
        if (!resource || observe(resource).operation !== "terminate-failed") this.repeated = false;
        else if (inForeground && this.wasInForeground === false) this.repeated = true;
        this.wasInForeground = inForeground;
        this.latest = resource;
    }

    /** A teardown that failed is run once more for each further delete, and never by itself. */
    get state(): "none" | "due" | "requested" | "failed" {
        const seen = this.latest && observe(this.latest);
        if (!seen?.deleting) return "none";
        if (seen.operation === "terminating") return "requested";
        return seen.operation === "terminate-failed" && !this.repeated ? "failed" : "due";
    }
}
