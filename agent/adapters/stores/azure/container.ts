import { AnonymousCredential, ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { randomUUID } from "node:crypto";
import type { Readable } from "node:stream";
import { azureEndpoint } from "../../../contract/stores/azure";
import type { Connect, Page, Send, Transport } from "../cloud/bucket";
import { withBearerToken } from "../cloud/identity";
import { md5Of } from "../cloud/md5";
import { accessTokens } from "./credentials";
import { codeOf, explainAzure, notAzure } from "./errors";
import { storageClient, unusedProxy } from "./http-clients";
import type { AzureOptions } from "./keys";

function createClient(options: AzureOptions, { toStore, toIdentity }: Transport): ContainerClient {
    const { account, container, endpoint = azureEndpoint(account), credentials } = options;
    const url = `${endpoint}/${container}`;
    const through = (send: Send): object => ({
        ...unusedProxy,
        httpClient: storageClient(send),
        retryOptions: { maxTries: 1 },
    });
    if (credentials && "accountKey" in credentials)
        return new ContainerClient(
            url,
            new StorageSharedKeyCredential(account, credentials.accountKey),
            through(toStore),
        );
    if (credentials && "sasToken" in credentials)
        return new ContainerClient(`${url}?${credentials.sasToken}`, new AnonymousCredential(), through(toStore));
    // The SDK would renew a token in the background, where nothing catches a failure.
    const authorized = withBearerToken(toStore, accessTokens(credentials?.principal, toIdentity));
    return new ContainerClient(url, new AnonymousCredential(), through(authorized));
}

const checked = (body: Buffer): { transactionalContentMD5: Buffer } => ({
    transactionalContentMD5: Buffer.from(md5Of(body), "base64"),
});

function unlessMissing(error: unknown): undefined {
    if (!["BlobNotFound", "ConditionNotMet"].includes(codeOf(error) ?? "")) throw error;
}

export const connectAzure: Connect<AzureOptions> = (options, transport) => {
    const client = createClient(options, transport);

    async function list(prefix: string, continuationToken?: string): Promise<Page<string>> {
        const pages = client.listBlobsByHierarchy("/", { prefix }).byPage({ continuationToken });
        for await (const { segment, continuationToken: token } of pages) {
            const items = [...segment.blobItems, ...(segment.blobPrefixes ?? [])].map(({ name }) => name);
            return { items, next: token ? () => list(prefix, token) : undefined };
        }
        throw notAzure();
    }

    return {
        mostParts: 50_000,
        list: (prefix) => list(prefix),
        explain: explainAzure,

        async write(key, body) {
            await client.getBlockBlobClient(key).upload(body, body.length, checked(body) as object);
        },

        beginUpload(key) {
            const [blob, upload] = [client.getBlockBlobClient(key), randomUUID()];
            const blocks: string[] = [];
            return Promise.resolve({
                async send({ index, body }) {
                    // A blob's block ids must be of one length, and must differ from those of another upload to it.
                    blocks[index] = btoa(upload + String(index).padStart(6, "0"));
                    await blob.stageBlock(blocks[index], body, body.length, checked(body));
                },
                async complete() {
                    await blob.commitBlockList(blocks);
                },
            });
        },

        async read(key, from) {
            const once = { conditions: { ifMatch: from?.version }, maxRetryRequests: 0 };
            const found = await client.getBlobClient(key).download(from?.offset, undefined, once).catch(unlessMissing);
            if (!found) return undefined;
            const { etag: version, contentRange, contentLength } = found;
            return { body: found.readableStreamBody as Readable, version, contentRange, contentLength };
        },

        async delete(key) {
            await client.getBlobClient(key).delete({ deleteSnapshots: "include" }).catch(unlessMissing);
        },
    };
};
