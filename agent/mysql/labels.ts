// The `role` and `healthy` labels, by which the Services choose pods.
import type { Pod } from "kubernetes-types/core/v1";
import { type Api, tolerating } from "../kubernetes/api";
import { log, messageOf, onChange } from "../log";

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
    // Any member of the majority does it for one that is about to be expelled, so that clients fail fast and not hang.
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

export class Labeller {
    private busy = false;
    private readonly complain = onChange((message) => log(`cannot label the pods: ${message}`));

    constructor(private readonly api: Api) {}

    /** Never fails. It stops at the first patch that loses a race, and does nothing while an earlier call is under way. */
    async apply(changes: LabelChange[]): Promise<void> {
        if (this.busy) return;
        this.busy = true;
        try {
            for (const { member, labels, resourceVersion } of changes) {
                const patch = this.api.patch("pods", member, { metadata: { resourceVersion, labels } });
                if (!(await tolerating([404, 409], patch))) break;
            }
            this.complain(undefined);
        } catch (error) {
            this.complain(messageOf(error));
        } finally {
            this.busy = false;
        }
    }
}
