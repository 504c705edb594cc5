import type { RetryPolicy, SecretReader, Store, StoreKind } from "../../../backup/store";
import type { S3Spec, S3StoreSpec } from "../../../contract/stores/s3";
import { cloudFlags, openCloudStore, type Opening, readCa, readCloudFlags } from "../cloud/open";
import type { S3Options } from "./client";
import { keysIn } from "./keys";

export const openS3 = (options: S3Options, settings: Pick<Opening, "ca" | "retries">): Store =>
    openCloudStore({ cloud: "s3", url: `s3://${options.bucket}`, ...settings }, options);

async function openInPod(spec: S3Spec, read: SecretReader, retries: RetryPolicy): Promise<Store> {
    const { credentialsSecretName: secret } = spec;
    const keyNames = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
    const keys = secret ? await read("s3.credentialsSecretName", secret, keyNames, keysIn) : keysIn(process.env);
    return openS3({ ...spec, keys }, { ca: await readCa("s3", spec, read), retries });
}

export const s3StoreKind: StoreKind = {
    open: ({ s3 }: S3StoreSpec, readSecret, retries) => s3 && openInPod(s3, readSecret, retries),
    commandLine: {
        flags: { bucket: "NAME", ...cloudFlags, region: "NAME", "force-path-style": "true|false" },
        help: "S3 credentials are read from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.",
        open(values) {
            const { bucket = "", region = "us-east-1", "force-path-style": style } = values;
            if (style !== undefined && style !== "true" && style !== "false")
                throw new Error(`--force-path-style is "${style}". Give true or false.`);
            const forcePathStyle = style === undefined ? undefined : style === "true";
            const { spec, settings } = readCloudFlags(values);
            return openS3({ ...spec, bucket, region, forcePathStyle, keys: keysIn(process.env) }, settings);
        },
    },
};
