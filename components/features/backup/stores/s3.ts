import type * as pulumi from "@pulumi/pulumi";
import type { S3StoreSpec } from "../../../../agent/contract/stores/s3";
import * as kubernetes from "../../../lib/validation/kubernetes";
import { input, matching, object, required, type Rule } from "../../../lib/validation/rules";
import type { S3Args } from "../../../model/args/stores";
import { folderPath } from "./paths";
import type { StoreKind } from "./store";

/** The message hides all before an @, since a URL that is refused may hold a password. */
const endpoint: Rule = (value, path, problems) =>
    /^https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?$/.test(String(value)) && URL.canParse(String(value))
        ? String(value).replace(/\/+$/, "")
        : problems.add(
              path,
              String(value).replace(/^(\w+:\/\/)?.*@/s, "$1(hidden)@"),
              "Give a URL with no credentials, such as https://s3.example.com.",
          );

/** Where a pod gets credentials: the token service for IRSA, and the node's agent for EKS Pod Identity. */
const identityUrls = ["https://sts.amazonaws.com", "http://169.254.170.23", "http://[fd00:ec2::23]"];

export const s3Store: StoreKind<pulumi.Unwrap<S3Args>> = {
    rule: object<S3Args>({
        bucket: required(
            input(matching(/^[A-Za-z0-9][\w.-]{1,254}$/, "Give the bucket's name alone. A folder goes in prefix.")),
        ),
        prefix: input(folderPath),
        endpoint: input(endpoint),
        region: input(matching(/^[\w-]{1,64}$/, "Give a region such as eu-west-1.")),
        credentialsSecretName: input(kubernetes.objectName),
        caSecretName: input(kubernetes.objectName),
        serviceAccountAnnotations: kubernetes.annotations,
    }),

    access(s3) {
        const { bucket, prefix = "", endpoint, region = "us-east-1", credentialsSecretName, caSecretName } = s3;
        const spec: S3StoreSpec = { s3: { bucket, prefix, endpoint, region, credentialsSecretName, caSecretName } };
        return {
            spec,
            secrets: [credentialsSecretName, caSecretName].filter((name) => name !== undefined),
            serviceAccountAnnotations: s3.serviceAccountAnnotations,
            urls: [endpoint ?? "https://s3.amazonaws.com", ...(credentialsSecretName ? [] : identityUrls)],
        };
    },
};
