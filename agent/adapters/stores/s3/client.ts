import { S3Client } from "@aws-sdk/client-s3";
import type { S3Spec } from "../../../contract/stores/s3";
import type { Transport } from "../cloud/bucket";
import { md5Of } from "../cloud/md5";
import { clientConfig } from "./client-config";
import { podCredentials } from "./credentials";
import type { S3Credentials } from "./keys";

export interface S3Options extends S3Spec {
    /** Without them, the pod's own identity is used. */
    keys?: S3Credentials;
}

/** The SDK refuses a region that could not be part of a host name, but another maker's store may have any. */
function signFor(signingRegion: string, { config }: S3Client): void {
    const { endpointProvider } = config;
    config.endpointProvider = (...request) => {
        const found = endpointProvider(...request);
        const authSchemes = found.properties?.authSchemes?.map((scheme) => ({ ...scheme, signingRegion }));
        return { ...found, properties: { ...found.properties, authSchemes } as typeof found.properties };
    };
}

export function createClient({ endpoint, region, forcePathStyle, keys }: S3Options, transport: Transport): S3Client {
    // The warning is about later releases of the SDK, which nobody who runs this bundle chooses.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    const credentials = keys ? () => Promise.resolve({ ...keys }) : podCredentials(transport, region);
    const client = new S3Client({
        ...clientConfig(transport.toStore, endpoint ? "us-east-1" : region),
        endpoint,
        forcePathStyle: forcePathStyle ?? endpoint !== undefined,
        // The mark keeps the SDK from putting a cache of its own in front.
        credentials: Object.assign(credentials, { memoized: true }),
        // The arguments alone say where backups go, whatever AWS_* variables a pod is given.
        ignoreConfiguredEndpointUrls: true,
        useDualstackEndpoint: false,
        useFipsEndpoint: false,
        // Many other makers' stores refuse x-amz-checksum headers.
        requestChecksumCalculation: "WHEN_REQUIRED",
        responseChecksumValidation: "WHEN_REQUIRED",
        expectContinueHeader: false,
    });
    if (endpoint) signFor(region, client);
    client.middlewareStack.add(
        (next) => (call) => {
            const { headers, body } = call.request as { headers: Record<string, string>; body?: string | Buffer };
            // A bucket with Object Lock demands Content-MD5. It is signed, so the body needs no SHA-256 besides.
            if (body !== undefined) headers["content-md5"] = md5Of(body);
            headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
            return next(call);
        },
        { step: "build" },
    );
    return client;
}
