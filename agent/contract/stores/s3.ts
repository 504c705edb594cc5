import type { StoreSpec } from "../backup";

export interface S3Spec {
    bucket: string;
    /** Empty, or with a slash last. */
    prefix: string;
    endpoint?: string;
    region: string;
    credentialsSecretName?: string;
    caSecretName?: string;
}

export interface S3StoreSpec extends StoreSpec {
    s3?: S3Spec;
}

export const folderPrefix = (path: string): string =>
    `${path.split("/").filter(Boolean).join("/")}/`.replace(/^\/$/, "");
