import type * as pulumi from "@pulumi/pulumi";
import { sdkBundle } from "../../../../agent/contract/commands";
import { azureEndpoint, type AzureStoreSpec } from "../../../../agent/contract/stores/azure";
import { input, matching, object, required } from "../../../lib/validation/rules";
import type { AzureArgs } from "../../../model/args/stores";
import { cloudAccess, cloudFields } from "./cloud";
import type { StoreKind } from "./store";

/** Azure's webhook gives a federated token only to a pod with this label. */
const workloadIdentityLabel = { "azure.workload.identity/use": "true" };

/** A service principal in a Secret needs it too. */
const identityUrl = "https://login.microsoftonline.com";

const accountName = matching(
    /^[a-z0-9]{3,24}$/,
    "Give the storage account's name alone: 3 to 24 lower-case letters and digits. A URL goes in endpoint.",
);

const containerName = matching(
    /^(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*$/,
    "Give the container's name alone: 3 to 63 lower-case letters, digits and single hyphens. A folder goes in prefix.",
);

export const azureStore: StoreKind<pulumi.Unwrap<AzureArgs>> = {
    sdk: sdkBundle("azure"),

    rule: object<AzureArgs>({
        account: required(input(accountName)),
        container: required(input(containerName)),
        ...cloudFields(azureEndpoint("acme")),
    }),

    access(azure) {
        const { account, container, prefix = "", endpoint, credentialsSecretName, caSecretName } = azure;
        const spec: AzureStoreSpec = {
            azure: { account, container, prefix, endpoint, credentialsSecretName, caSecretName },
        };
        return {
            spec,
            ...cloudAccess(azure),
            podLabels: credentialsSecretName ? {} : workloadIdentityLabel,
            urls: [endpoint ?? azureEndpoint(account), identityUrl],
        };
    },
};
