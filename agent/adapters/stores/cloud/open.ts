import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { compileFunction } from "node:vm";
import { brotliDecompressSync } from "node:zlib";
import type { RetryPolicy, SecretReader, Store } from "../../../backup/store";
import { bundleFile, sdkBundle, sdkVariable } from "../../../contract/commands";
import { type CloudSpec, folderPrefix } from "../../../contract/stores/cloud";
import type { Connect } from "./bucket";
import { Requests } from "./requests";
import { CloudStore } from "./store";
import { createTransport } from "./transport";

const loaded = new Map<string, object>();

/** A pod has its store's SDK in a mounted ConfigMap. The `quorate` command takes it from the package. */
function sdkPath(cloud: string): string {
    const mounted = process.env[sdkVariable];
    if (mounted) return join(mounted, bundleFile);
    const root = dirname(require.resolve("quorate/package.json"));
    return join(root, "dist", "agent", "bundles", `${sdkBundle(cloud)}.js.br`);
}

function loadSdk(cloud: string): object {
    const path = sdkPath(cloud);
    if (!loaded.has(path)) {
        const source = brotliDecompressSync(readFileSync(path)).toString();
        const run = compileFunction(source, ["require", "module"], { filename: `${sdkBundle(cloud)}.js` });
        const sdk = { exports: {} };
        (run as (load: NodeJS.Require, module: object) => void)(require, sdk);
        loaded.set(path, sdk.exports);
    }
    return loaded.get(path) ?? {};
}

/** What opens a store of any cloud, besides that cloud's own options. */
export interface Opening {
    /** The store's argument, such as `s3`. */
    cloud: string;
    /** The bucket as a URL of the cloud's own tools. */
    url: string;
    ca: string | undefined;
    retries: RetryPolicy;
}

export function openCloudStore<Options extends CloudSpec>(opening: Opening, options: Options): Store {
    const { cloud, url, ca, retries } = opening;
    const { prefix, endpoint } = options;
    const { connect } = loadSdk(cloud) as { connect: Connect<Options> };
    const bucket = connect(options, createTransport(cloud, ca, retries));
    const name = `${url}/${prefix}${endpoint ? ` at ${endpoint}` : ""}`;
    return new CloudStore(new Requests(name, bucket, retries), prefix);
}

export async function readCa(cloud: string, spec: CloudSpec, read: SecretReader): Promise<string | undefined> {
    const name = spec.caSecretName;
    return name && read(`${cloud}.caSecretName`, name, "ca.crt", (content) => content["ca.crt"]);
}

/** The flags of the `quorate` command that every cloud has. */
export const cloudFlags = { prefix: "PATH", endpoint: "URL", ca: "FILE" };

export function readCloudFlags(values: Record<string, string | undefined>): {
    spec: CloudSpec;
    settings: Pick<Opening, "ca" | "retries">;
} {
    const { prefix = "", endpoint, ca } = values;
    if (endpoint !== undefined && !(/^https?:\/\/[^@?]+$/.test(endpoint) && URL.canParse(endpoint)))
        throw new Error("--endpoint must be a URL with no credentials, such as https://storage.example.com.");
    return {
        spec: { prefix: folderPrefix(prefix), endpoint: endpoint?.replace(/\/+$/, "") },
        // Somebody is waiting for the answer.
        settings: { ca: ca && readFileSync(ca, "utf8"), retries: { limitMs: 7500 } },
    };
}
