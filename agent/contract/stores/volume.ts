import type { StoreSpec } from "../backup";

export interface VolumeStoreSpec extends StoreSpec {
    volumeClaimName?: string;
}

/** Where a Job mounts the store's claim. */
export const storeMountPath = "/mnt/store";
