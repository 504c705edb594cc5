// Google's generated client is used, and not @google-cloud/storage. The releases of that which run on Node 20 choose
// their own proxy, trust no private CA, and cannot end a request.
import { storage } from "@googleapis/storage";
import { gcsEndpoint } from "../../../contract/stores/gcs";
import type { Connect, Page } from "../cloud/bucket";
import { withBearerToken } from "../cloud/identity";
import { md5Of } from "../cloud/md5";
import { clientOptions } from "./client-options";
import { accessTokens } from "./credentials";
import { explainGcs, notGcs, statusOf } from "./errors";
import type { GcsOptions } from "./keys";
import { checkStored, resumableUpload } from "./resumable";

type Headers = Record<string, string | undefined>;

export const connectGcs: Connect<GcsOptions> = ({ bucket, endpoint = gcsEndpoint, credentials }, transport) => {
    const authorized = withBearerToken(transport.toStore, accessTokens(credentials, transport));
    const { objects } = storage("v1");
    const options = { ...(clientOptions(authorized) as object), rootUrl: endpoint };

    async function list(prefix: string, pageToken?: string): Promise<Page<string>> {
        const fields = "kind,items/name,prefixes,nextPageToken";
        const { data } = await objects.list({ bucket, prefix, delimiter: "/", fields, pageToken }, options);
        if (data.kind !== "storage#objects") throw notGcs();
        const { items = [], prefixes, nextPageToken } = data;
        return {
            items: [...items.map(({ name }) => name ?? ""), ...(prefixes ?? [])],
            next: nextPageToken ? () => list(prefix, nextPageToken) : undefined,
        };
    }

    /** A missing bucket and a missing object are both 404, but only the first fails a listing. */
    async function unlessMissing(key: string, error: unknown): Promise<undefined> {
        if (statusOf(error) !== 404) throw error;
        await list(key);
    }

    return {
        // A resumable upload has no limit of its own, so its parts stay small.
        mostParts: Infinity,
        list: (prefix) => list(prefix),
        explain: explainGcs,

        async write(name, body) {
            const md5 = md5Of(body);
            const headers = { "x-goog-hash": `md5=${md5}` };
            checkStored((await objects.insert({ bucket, name, media: { body } }, { ...options, headers })).data, md5);
        },

        async beginUpload(name) {
            const request = { bucket, name, uploadType: "resumable", requestBody: { name } };
            const { headers } = await objects.insert(request, {
                ...options,
                url: `${endpoint}/upload/storage/v1/b/{bucket}/o`,
            });
            const { location } = headers as unknown as Headers;
            if (!location) throw notGcs();
            // Behind a private endpoint the session may be named by the public host, which the pod cannot reach.
            const session = new URL(location);
            return resumableUpload(transport.toStore, new URL(session.pathname + session.search, endpoint));
        },

        async read(object, from) {
            const request = { bucket, object, alt: "media", generation: from?.version };
            const range = from && { headers: { range: `bytes=${from.offset}-` } };
            const found = await objects
                .get(request, { ...options, ...range, responseType: "stream" })
                .catch((error: unknown) => unlessMissing(object, error));
            if (!found) return undefined;
            const {
                "x-goog-generation": version,
                "content-range": contentRange,
                "content-length": length,
            } = found.headers as unknown as Headers;
            return { body: found.data, version, contentRange, contentLength: length ? Number(length) : undefined };
        },

        async delete(object) {
            await objects.delete({ bucket, object }, options).catch((error: unknown) => unlessMissing(object, error));
        },
    };
};
