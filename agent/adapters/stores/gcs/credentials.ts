import { type AuthClient, JWT, UserRefreshClient } from "google-auth-library";
import { gkeMetadataHost } from "../../../contract/stores/gcs";
import type { Send, Transport } from "../cloud/bucket";
import { type Grant, renewing } from "../cloud/identity";
import { clientOptions, jsonIn } from "./client-options";
import type { GcsCredentials, KeyFile } from "./keys";

const scopes = ["https://www.googleapis.com/auth/devstorage.read_write"];

/** The library's client of the metadata server is not used, since it would go through HTTPS_PROXY. */
async function fromMetadataServer(send: Send): Promise<Grant<string>> {
    const host = process.env.GCE_METADATA_HOST ?? gkeMetadataHost;
    const url = new URL(`http://${host}/computeMetadata/v1/instance/service-accounts/default/token`);
    const reply = await send({ method: "GET", url, headers: { "metadata-flavor": "Google" } });
    const { access_token: value, expires_in: seconds = 0 } = jsonIn(reply) as {
        access_token?: string;
        expires_in?: number;
    };
    if (!value) throw new Error(`${host} does not answer as GKE's metadata server does`);
    return { value, expiresMs: Date.now() + seconds * 1000 };
}

async function fromKeyFile(keyFile: KeyFile, send: Send): Promise<Grant<string>> {
    // The library ignores a key's token_uri, which may name a private endpoint. Old keys name a retired one.
    const own = keyFile.token_uri?.startsWith("https://accounts.google.com/") ? undefined : keyFile.token_uri;
    const { adapter, ...once } = clientOptions((request) => send(own ? { ...request, url: new URL(own) } : request));
    const options = { transporterOptions: { adapter } };
    const client =
        keyFile.type === "service_account" ? new JWT({ ...options, scopes }) : new UserRefreshClient(options);
    client.fromJSON(keyFile);
    // The library asks for retries of its own with each request, which no default overrides.
    const { transporter } = client as AuthClient;
    transporter.defaults.noProxy = once.noProxy;
    transporter.interceptors.request.add({
        resolved: (config) => Promise.resolve({ ...config, retry: false, retryConfig: undefined }),
    });
    const { token } = await client.getAccessToken();
    if (!token) throw new Error("the token service gave no token");
    return { value: token, expiresMs: client.credentials.expiry_date ?? 0 };
}

export function accessTokens(credentials: GcsCredentials | undefined, transport: Transport): () => Promise<string> {
    if (!credentials) {
        const advice = "Set gcs.credentialsSecretName, or check the service account's Workload Identity.";
        return renewing(transport.toNode, advice, fromMetadataServer);
    }
    if ("accessToken" in credentials) return () => Promise.resolve(credentials.accessToken);
    const advice = "Check that the service account's key is whole and enabled.";
    return renewing(transport.toIdentity, advice, (send) => fromKeyFile(credentials.keyFile, send));
}
