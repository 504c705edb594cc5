import type { Event, Pod } from "kubernetes-types/core/v1";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";

export const nameOf = (pod: Pod): string => pod.metadata?.name ?? "";

export function isReady({ metadata, status }: Pod): boolean {
    return (
        !metadata?.deletionTimestamp &&
        (status?.conditions ?? []).some(({ type, status }) => type === "Ready" && status === "True")
    );
}

const leads = (pod: Pod): boolean => ["leader", "primary"].includes(pod.metadata?.labels?.["quorate/role"] ?? "");

/** The pods of one etcd or MySQL cluster, as an operator sees them with kubectl. */
export class Members {
    constructor(
        readonly kubectl: Kubectl,
        readonly cluster: string,
    ) {}

    pods(): Promise<Pod[]> {
        return this.kubectl.list("pods", `quorate/cluster=${this.cluster}`);
    }

    async names(): Promise<string[]> {
        return (await this.pods()).map(nameOf);
    }

    /** Changes for a member when its pod is replaced or its server restarts. */
    async incarnations(): Promise<Record<string, string>> {
        const pods = await this.pods();
        const restartsOf = ({ spec, status }: Pod): number | undefined =>
            status?.containerStatuses?.find(({ name }) => name === spec?.containers[0]?.name)?.restartCount;
        return Object.fromEntries(pods.map((pod) => [nameOf(pod), `${pod.metadata?.uid} ${restartsOf(pod)}`]));
    }

    /** Waits until exactly one ready member other than `except` leads. */
    async leader(except?: string): Promise<string> {
        let leaders: string[] = [];
        await waitFor(`a leader of ${this.cluster}`, 90, async () => {
            leaders = (await this.pods())
                .filter((pod) => isReady(pod) && leads(pod) && nameOf(pod) !== except)
                .map(nameOf);
            return leaders.length === 1;
        });
        return leaders[0] ?? "";
    }

    async followers(): Promise<string[]> {
        const leader = await this.leader();
        return (await this.names()).filter((name) => name !== leader);
    }

    async whole(count = 3, seconds = 150): Promise<void> {
        await waitFor(`${count} ready members of ${this.cluster}`, seconds, async () => {
            const pods = await this.pods();
            return pods.length === count && pods.every(isReady) && pods.filter(leads).length === 1;
        });
    }

    /** Waits until what the member says of itself matches. */
    async says(member: string, expected: RegExp, seconds = 90): Promise<void> {
        await waitFor(`${member} to say ${String(expected)}`, seconds, async () => {
            const state = (await this.kubectl.pod(member)).metadata?.annotations?.["quorate/state"] ?? "";
            if (!expected.test(state)) throw new Error(`it says "${state}"`);
            return true;
        });
    }

    /** Waits until the member's pod has been told to go. On a node that does not answer, it stays so. */
    async beingDeleted(member: string): Promise<void> {
        await waitFor(`${member} to be deleted`, 60, async () =>
            Boolean((await this.kubectl.pod(member)).metadata?.deletionTimestamp),
        );
    }

    /** The messages of the agent's Events with that reason, oldest first. */
    async events(reason: string): Promise<string[]> {
        const selector = `--field-selector=involvedObject.name=${this.cluster},reason=${reason}`;
        const { items } = JSON.parse(await this.kubectl.run(["get", "events", selector, "-o", "json"])) as {
            items: Event[];
        };
        const order = (event: Event): number => Number(event.metadata.resourceVersion);
        return items.toSorted((a, b) => order(a) - order(b)).map(({ message = "" }) => message);
    }

    /** Returns once the pods are gone. Their successors may be there already. */
    async delete(...members: string[]): Promise<void> {
        await this.kubectl.run(["delete", "pod", ...members]);
    }

    /** As when nodes with local disks are lost: the claims go, and the pods come back with empty ones. */
    async loseVolumes(...members: string[]): Promise<void> {
        await this.kubectl.run(["delete", "pvc", "--wait=false", ...members.map((member) => `data-${member}`)]);
        await this.kubectl.run(["delete", "pod", "--now", ...members]);
    }
}
