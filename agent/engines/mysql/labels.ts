// The `role` and `healthy` labels, by which the Services choose pods.
import type { Pod } from "kubernetes-types/core/v1";
import { messageOf, onChange } from "../../core/errors";
import { isReady } from "../../core/kubernetes/pods";
import type { Ports } from "../../core/ports";
import { tolerating } from "../../core/ports/kubernetes";

export interface Labels {
    role: "master" | "replica";
    healthy: "yes" | "no";
}

export interface LabelChange {
    member: string;
    labels: Labels;
    resourceVersion?: string;
}

/**
 * The patches that make the labels true, in order. `pods` must have been read before the server was observed: each
 * patch carries that version, so a member that was frozen meanwhile cannot undo what a new primary has done.
 */
export function labelChanges(
    self: string,
    own: Labels,
    pods: Map<string, Pod>,
    inGroup: string[],
    suspects: string[] = [],
): LabelChange[] {
    const change = (member: string, labels: Labels): LabelChange[] => {
        const metadata = pods.get(member)?.metadata;
        const same = metadata?.labels?.role === labels.role && metadata.labels.healthy === labels.healthy;
        return metadata && !same ? [{ member, labels, resourceVersion: metadata.resourceVersion }] : [];
    };
    // A member that is frozen or cut off cannot take its own labels off.
    // Any member of the majority clears those of one that the group is about to expel, so that clients fail fast.
    const others = [...pods].filter(
        ([member]) => member !== self && (own.role === "master" || suspects.includes(member)),
    );
    const cleared = others.flatMap(([member, { metadata }]) => {
        const wrong =
            metadata?.labels?.role === "master" || (metadata?.labels?.healthy === "yes" && !inGroup.includes(member));
        return wrong ? change(member, { role: "replica", healthy: inGroup.includes(member) ? "yes" : "no" }) : [];
    });
    return [...cleared, ...change(self, own)];
}

export const isInWriteService = (pod: Pod | undefined): boolean =>
    isReady(pod) && pod?.metadata?.labels?.role === "master";

/** A primary that is about to switch over leaves the Service of all members. The others then watch for the election. */
export const announcesSwitchover = (pod: Pod | undefined): boolean =>
    pod?.metadata?.labels?.role === "master" && pod.metadata.labels.healthy === "no";

export class Labeller {
    private busy = false;
    private readonly logFailure = onChange((message) => this.ports.log(`cannot label the pods: ${message}`));

    constructor(private readonly ports: Pick<Ports, "api" | "log">) {}

    /**
     * Never fails. It stops at the first patch that loses a race, and does nothing while an earlier call is under way.
     */
    async apply(changes: LabelChange[]): Promise<void> {
        if (this.busy) return;
        this.busy = true;
        try {
            for (const { member, labels, resourceVersion } of changes) {
                const patch = this.ports.api.patch("pods", member, { metadata: { resourceVersion, labels } });
                if (!(await tolerating([404, 409], patch))) break;
            }
            this.logFailure(undefined);
        } catch (error) {
            this.logFailure(messageOf(error));
        } finally {
            this.busy = false;
        }
    }
}
