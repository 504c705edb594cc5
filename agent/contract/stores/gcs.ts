import type { StoreSpec } from "../backup";
import type { CloudSpec } from "./cloud";

export interface GcsSpec extends CloudSpec {
    bucket: string;
}

export interface GcsStoreSpec extends StoreSpec {
    gcs?: GcsSpec;
}

export const gcsEndpoint = "https://storage.googleapis.com";

/** Where a pod on GKE gets the token of its Workload Identity. */
export const gkeMetadataHost = "169.254.169.254";
