import { readFileSync } from "node:fs";
import type { RetryPolicy, SecretReader, Store, StoreKind } from "../../../backup/store";
import type { GcsSpec, GcsStoreSpec } from "../../../contract/stores/gcs";
import { cloudFlags, openCloudStore, type Opening, readCa, readCloudFlags } from "../cloud/open";
import { credentialsIn, type GcsCredentials, type GcsOptions, keyFileIn } from "./keys";

const openGcs = (options: GcsOptions, settings: Pick<Opening, "ca" | "retries">): Store =>
    openCloudStore({ cloud: "gcs", url: `gs://${options.bucket}`, ...settings }, options);

async function openInPod(spec: GcsSpec, read: SecretReader, retries: RetryPolicy): Promise<Store> {
    const { credentialsSecretName: secret } = spec;
    const needs = "a service account's JSON key, under any name";
    const credentials = secret ? await read("gcs.credentialsSecretName", secret, needs, credentialsIn) : undefined;
    return openGcs({ ...spec, credentials }, { ca: await readCa("gcs", spec, read), retries });
}

function ownCredentials(): GcsCredentials {
    const { GOOGLE_OAUTH_ACCESS_TOKEN: accessToken, GOOGLE_APPLICATION_CREDENTIALS: path } = process.env;
    if (accessToken) return { accessToken: accessToken.trim() };
    if (!path) throw new Error("Set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_OAUTH_ACCESS_TOKEN.");
    const keyFile = keyFileIn(readFileSync(path, "utf8"));
    if (!keyFile) throw new Error(`GOOGLE_APPLICATION_CREDENTIALS is "${path}". Name a service account's JSON key.`);
    return { keyFile };
}

export const gcsStoreKind: StoreKind = {
    open: ({ gcs }: GcsStoreSpec, readSecret, retries) => gcs && openInPod(gcs, readSecret, retries),
    commandLine: {
        flags: { "gcs-bucket": "NAME", ...cloudFlags },
        help: "Google's are read from GOOGLE_OAUTH_ACCESS_TOKEN, or from the file that GOOGLE_APPLICATION_CREDENTIALS names.",
        open(values) {
            const { spec, settings } = readCloudFlags(values);
            return openGcs({ ...spec, bucket: values["gcs-bucket"] ?? "", credentials: ownCredentials() }, settings);
        },
    },
};
