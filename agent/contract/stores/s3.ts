import type { StoreSpec } from "../backup";
import type { CloudSpec } from "./cloud";

export interface S3Spec extends CloudSpec {
    bucket: string;
    region: string;
    /** By default true with an `endpoint`. */
    forcePathStyle?: boolean;
}

export interface S3StoreSpec extends StoreSpec {
    s3?: S3Spec;
}
