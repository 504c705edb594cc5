import type { AzureSpec } from "../../../contract/stores/azure";

export interface ServicePrincipal {
    tenantId: string;
    clientId: string;
    clientSecret: string;
    authorityHost?: string;
}

export type AzureCredentials = { accountKey: string } | { sasToken: string } | { principal: ServicePrincipal };

export interface AzureOptions extends AzureSpec {
    /** Without them, the pod's own identity is used. */
    credentials?: AzureCredentials;
}

export const credentialNames =
    "AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN, AZURE_STORAGE_CONNECTION_STRING, or AZURE_TENANT_ID with AZURE_CLIENT_ID and AZURE_CLIENT_SECRET";

/** The other names are those that common backup tools and Azure's CSI drivers use. */
const keyNames = [
    "AZURE_STORAGE_KEY",
    "AZURE_STORAGE_ACCOUNT_KEY",
    "AZURE_STORAGE_ACCOUNT_ACCESS_KEY",
    "azurestorageaccountkey",
];
const sasNames = ["AZURE_STORAGE_SAS_TOKEN", "azurestorageaccountsastoken"];

export function credentialsIn(variables: Record<string, string | undefined>): AzureCredentials | undefined {
    const read = (...names: string[]): string | undefined => names.map((name) => variables[name]?.trim()).find(Boolean);
    const connection = read("AZURE_STORAGE_CONNECTION_STRING") ?? "";
    const field = (name: string): string | undefined => new RegExp(`(?:^|;)${name}=([^;]+)`, "i").exec(connection)?.[1];
    const accountKey = read(...keyNames) ?? field("AccountKey");
    if (accountKey) return { accountKey };
    const sasToken = read(...sasNames) ?? field("SharedAccessSignature");
    if (sasToken) return { sasToken: sasToken.replace(/^\?/, "") };
    const [tenantId, clientId, clientSecret, authorityHost] = [
        "TENANT_ID",
        "CLIENT_ID",
        "CLIENT_SECRET",
        "AUTHORITY_HOST",
    ].map((name) => read(`AZURE_${name}`));
    return tenantId && clientId && clientSecret
        ? { principal: { tenantId, clientId, clientSecret, authorityHost } }
        : undefined;
}
