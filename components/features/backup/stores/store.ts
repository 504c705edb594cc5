import type { StoreSpec } from "../../../../agent/contract/backup";
import type { Rule } from "../../../lib/validation/rules";
import type { Volume } from "../../../model/kubernetes";

/** A kind of backup store. `Value` is its argument in `StoreArgs`, with every Output resolved. */
export interface StoreKind<Value> {
    /** The bundle of the cloud's SDK. */
    sdk?: string;
    /** Checks the argument. */
    rule: Rule;
    access(value: Value): Pick<StoreAccess, "spec"> & Partial<StoreAccess>;
}

/** What a pod needs in order to use one store. */
export interface StoreAccess {
    /** What the agent reads. */
    spec: StoreSpec;
    /** The Secrets that the agent must be allowed to read. */
    secrets: string[];
    volumes: MountedVolume[];
    /** These two give the pod a cloud identity, as with IRSA or Workload Identity. */
    serviceAccountAnnotations: Record<string, string>;
    podLabels: Record<string, string>;
    /** What a NetworkPolicy must let the pod reach. */
    urls: string[];
}

export type MountedVolume = Volume & { mountPath: string };
