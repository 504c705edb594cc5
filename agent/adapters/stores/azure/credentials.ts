// Tokens from Microsoft Entra ID. DefaultAzureCredential is not used, since it goes on to the node's managed identity.
import { ClientSecretCredential, WorkloadIdentityCredential } from "@azure/identity";
import type { Send } from "../cloud/bucket";
import { RequestFailure } from "../cloud/failure";
import { renewing } from "../cloud/identity";
import { identityClient, unusedProxy } from "./http-clients";
import type { ServicePrincipal } from "./keys";

const scope = "https://storage.azure.com/.default";

function credentialOf(
    principal: ServicePrincipal | undefined,
    send: Send,
): ClientSecretCredential | WorkloadIdentityCredential {
    const options = {
        ...unusedProxy,
        httpClient: identityClient(send),
        retryOptions: { maxRetries: 0 },
        // Discovery asks the public cloud, which a pod in another may not reach.
        disableInstanceDiscovery: true,
    };
    if (principal) {
        const { tenantId, clientId, clientSecret, authorityHost } = principal;
        return new ClientSecretCredential(tenantId, clientId, clientSecret, { ...options, authorityHost });
    }
    if (process.env.AZURE_FEDERATED_TOKEN_FILE && process.env.AZURE_CLIENT_ID)
        return new WorkloadIdentityCredential(options);
    throw new RequestFailure(
        "fatal",
        "needs credentials, and there are none",
        "Set azure.credentialsSecretName, or enable Workload Identity and put azure.workload.identity/client-id in azure.serviceAccountAnnotations.",
    );
}

/** Of the service principal, or else of the pod's Workload Identity. */
export function accessTokens(principal: ServicePrincipal | undefined, toIdentity: Send): () => Promise<string> {
    const advice = principal
        ? "Check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET."
        : "Check that the identity has a federated credential for this service account.";
    return renewing(toIdentity, advice, async (send) => {
        const { token, expiresOnTimestamp } = await credentialOf(principal, send).getToken(scope);
        return { value: token, expiresMs: expiresOnTimestamp };
    });
}
