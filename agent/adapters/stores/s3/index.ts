import { readFileSync } from "node:fs";
import type { SecretReader, Store, StoreKind } from "../../../backup/store";
import { folderPrefix, type S3Spec, type S3StoreSpec } from "../../../contract/stores/s3";
import { S3Client } from "./client";
import { ambientCredentials, keysIn } from "./credentials";
import { S3Store } from "./store";

async function openBucket(spec: S3Spec, read: SecretReader): Promise<Store> {
    const { credentialsSecretName, caSecretName } = spec;
    const keyNames = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
    const keys =
        credentialsSecretName && (await read("s3.credentialsSecretName", credentialsSecretName, keyNames, keysIn));
    const ca = caSecretName && (await read("s3.caSecretName", caSecretName, "ca.crt", (content) => content["ca.crt"]));
    const credentials = keys ? () => Promise.resolve(keys) : ambientCredentials(process.env, spec.region);
    return new S3Store(new S3Client(spec, credentials, ca), spec.prefix);
}

export const s3StoreKind: StoreKind = {
    open: ({ s3 }: S3StoreSpec, readSecret) => s3 && openBucket(s3, readSecret),
    commandLine: {
        flags: { bucket: "NAME", prefix: "PATH", endpoint: "URL", region: "NAME", ca: "FILE" },
        help: "S3 credentials are read from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN.",
        open({ bucket = "", prefix = "", endpoint, region = "us-east-1", ca }) {
            const spec = { bucket, prefix: folderPrefix(prefix), endpoint: endpoint?.replace(/\/+$/, ""), region };
            const client = new S3Client(spec, ambientCredentials(process.env, region), ca && readFileSync(ca, "utf8"));
            return new S3Store(client, spec.prefix);
        },
    },
};
