import type * as pulumi from "@pulumi/pulumi";
import { sdkBundle } from "../../../../agent/contract/commands";
import type { S3StoreSpec } from "../../../../agent/contract/stores/s3";
import { boolean, input, matching, object, required } from "../../../lib/validation/rules";
import type { S3Args } from "../../../model/args/stores";
import { cloudAccess, cloudFields } from "./cloud";
import type { StoreKind } from "./store";

/** Where a pod gets credentials: the token service for IRSA, and the node's agent for EKS Pod Identity. */
const identityUrls = ["https://sts.amazonaws.com", "http://169.254.170.23", "http://[fd00:ec2::23]"];

export const s3Store: StoreKind<pulumi.Unwrap<S3Args>> = {
    sdk: sdkBundle("s3"),

    rule: object<S3Args>({
        bucket: required(
            input(matching(/^[A-Za-z0-9][\w.-]{1,254}$/, "Give the bucket's name alone. A folder goes in prefix.")),
        ),
        region: input(matching(/^[\w-]{1,64}$/, "Give a region such as eu-west-1.")),
        forcePathStyle: input(boolean),
        ...cloudFields("https://s3.example.com"),
    }),

    access(s3) {
        const { bucket, prefix = "", endpoint, region = "us-east-1", credentialsSecretName, caSecretName } = s3;
        const { forcePathStyle } = s3;
        const spec: S3StoreSpec = {
            s3: { bucket, prefix, endpoint, region, credentialsSecretName, caSecretName, forcePathStyle },
        };
        return {
            spec,
            ...cloudAccess(s3),
            urls: [endpoint ?? "https://s3.amazonaws.com", ...(credentialsSecretName ? [] : identityUrls)],
        };
    },
};
