import type { StoreSpec } from "../backup";
import type { CloudSpec } from "./cloud";

export interface AzureSpec extends CloudSpec {
    account: string;
    container: string;
}

export interface AzureStoreSpec extends StoreSpec {
    azure?: AzureSpec;
}

export const azureEndpoint = (account: string): string => `https://${account}.blob.core.windows.net`;
