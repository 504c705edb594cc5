import { setTimeout as sleep } from "node:timers/promises";
import { findPod } from "../../../sandbox/faults";
import type { Harm } from "../pauses";
import type { StorageClass, Subject } from "../subject";

export interface Strike {
    subject: Subject;
    members: string[];
    victim: string;
    /** The least time for which a lasting fault stays. Brief faults and kills of an update take half of it. */
    lastingMs: number;
    /** Which of a fault's two forms to take. */
    variant: boolean;
    /** To be called before the fault is injected, so that one which fails halfway is lifted too. */
    onLift(remedy: () => unknown): void;
}

export interface Fault {
    name: string;
    weight: number;
    harms: Harm;
    /**
     * How long it stays while a majority is sound, before it is lifted at the next writes. That must outlast
     * whatever Kubernetes does about it. Absent for a fault that is over once it has landed.
     */
    holdSeconds?: number;
    /** Whether it strikes only a whole cluster, and so at most once in a round. */
    opensRound?: true;
    /** Whether it may take away all members but the first three. */
    resizes?: true;
    /** The only class of volume on which it can be staged. */
    storage?: StorageClass;
    /** Injects the fault, and fails unless its own effect is then seen. */
    land(strike: Strike): Promise<unknown>;
}

/** Longer than failed readiness probes take to empty a Service. */
export const holdSeconds = 15;

export const podOf = ({ subject, victim }: Strike, member = victim) => findPod(subject.scenario.namespace, member);

/** The form of a lasting fault that ends by itself, often in the middle of an election. */
export const briefly = (fault: Fault, weight: number): Fault => ({
    ...fault,
    name: `${fault.name}-briefly`,
    weight,
    holdSeconds: undefined,
    async land(strike) {
        const remedies: (() => unknown)[] = [];
        try {
            await fault.land({ ...strike, onLift: (remedy) => remedies.push(remedy) });
            await sleep(strike.lastingMs / 2);
        } finally {
            for (const remedy of remedies) await remedy();
        }
    },
});
