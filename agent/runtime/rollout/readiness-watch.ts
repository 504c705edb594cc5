import { staysReady } from "../../core/kubernetes/pods";
import { ObjectWatch } from "../../core/kubernetes/watch";
import type { PodContext } from "../../core/pod-context";

/** An update mostly waits for a pod to become ready, so that ends its pause. */
export class ReadinessWatch {
    private readonly pods = new Map<string, ObjectWatch<"pods">>();
    private wake: (() => void) | undefined;
    private becameReady = false;

    constructor(private readonly context: PodContext) {}

    /** It lasts twice as long for a pod that is unready, and ends once any pod that was ever awaited becomes ready. */
    async pause(milliseconds: number, awaited: string | undefined): Promise<void> {
        if (awaited && !this.pods.has(awaited)) this.watch(awaited);
        const isUnready = awaited !== undefined && !staysReady(this.pods.get(awaited)?.value);
        if (!this.becameReady) {
            await new Promise<void>((resolve) => {
                this.wake = resolve;
                this.context.clock.setTimer(isUnready ? 2 * milliseconds : milliseconds, resolve);
            });
        }
        this.becameReady = false;
    }

    private watch(member: string): void {
        let wasReady = false;
        const changed = (): void => {
            const ready = staysReady(this.pods.get(member)?.value);
            if (ready && !wasReady) {
                this.becameReady = true;
                this.wake?.();
            }
            wasReady = ready;
        };
        this.pods.set(member, new ObjectWatch(this.context, "pods", member, changed));
    }
}
