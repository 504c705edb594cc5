import type * as pulumi from "@pulumi/pulumi";
import { sdkBundle } from "../../../../agent/contract/commands";
import { gcsEndpoint, type GcsStoreSpec, gkeMetadataHost } from "../../../../agent/contract/stores/gcs";
import { input, matching, object, required } from "../../../lib/validation/rules";
import type { GcsArgs } from "../../../model/args/stores";
import { cloudAccess, cloudFields } from "./cloud";
import type { StoreKind } from "./store";

/** GKE's metadata server. A policy sees the first address with Dataplane V2, and the second with Calico. */
const metadataUrls = [
    ...[80, 8080].map((port) => `http://${gkeMetadataHost}:${port}`),
    ...[987, 988].map((port) => `http://169.254.169.252:${port}`),
];

const bucketName = matching(
    /^[a-z0-9][a-z0-9_.-]{1,220}[a-z0-9]$/,
    "Give the bucket's name alone, in lower case and without gs://. A folder goes in prefix.",
);

export const gcsStore: StoreKind<pulumi.Unwrap<GcsArgs>> = {
    sdk: sdkBundle("gcs"),

    rule: object<GcsArgs>({ bucket: required(input(bucketName)), ...cloudFields(gcsEndpoint) }),

    access(gcs) {
        const { bucket, prefix = "", endpoint, credentialsSecretName, caSecretName } = gcs;
        const spec: GcsStoreSpec = { gcs: { bucket, prefix, endpoint, credentialsSecretName, caSecretName } };
        const identityUrls = credentialsSecretName ? ["https://oauth2.googleapis.com"] : metadataUrls;
        return { spec, ...cloudAccess(gcs), urls: [endpoint ?? gcsEndpoint, ...identityUrls] };
    },
};
