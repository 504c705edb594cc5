import type { RetryPolicy, SecretReader, Store, StoreKind } from "../../../backup/store";
import type { AzureSpec, AzureStoreSpec } from "../../../contract/stores/azure";
import { cloudFlags, openCloudStore, type Opening, readCa, readCloudFlags } from "../cloud/open";
import { type AzureOptions, credentialNames, credentialsIn } from "./keys";

const openAzure = (options: AzureOptions, settings: Pick<Opening, "ca" | "retries">): Store =>
    openCloudStore({ cloud: "azure", url: `azure://${options.account}/${options.container}`, ...settings }, options);

async function openInPod(spec: AzureSpec, read: SecretReader, retries: RetryPolicy): Promise<Store> {
    const { credentialsSecretName: secret } = spec;
    const credentials = secret
        ? await read("azure.credentialsSecretName", secret, credentialNames, credentialsIn)
        : undefined;
    return openAzure({ ...spec, credentials }, { ca: await readCa("azure", spec, read), retries });
}

export const azureStoreKind: StoreKind = {
    open: ({ azure }: AzureStoreSpec, readSecret, retries) => azure && openInPod(azure, readSecret, retries),
    commandLine: {
        flags: { "azure-container": "ACCOUNT/NAME", ...cloudFlags },
        help: `Azure's are read from ${credentialNames}.`,
        open(values) {
            const given = values["azure-container"] ?? "";
            const [, account, container] = /^([a-z0-9]+)\/([a-z0-9-]+)$/.exec(given) ?? [];
            if (!account || !container)
                throw new Error(
                    `--azure-container is "${given}". Give the account and the container, as in acme/backups.`,
                );
            const credentials = credentialsIn(process.env);
            if (!credentials) throw new Error("There are no Azure credentials.");
            const { spec, settings } = readCloudFlags(values);
            return openAzure({ ...spec, account, container, credentials }, settings);
        },
    },
};
