// How the agent's code gets into a pod: from a ConfigMap, so that no custom image is needed.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundleFile, loaderFile } from "../../agent/contract/commands";
import { checksum } from "../lib/checksum";

export const agentChecksumKey = "quorate/agent-checksum";

export interface AgentCode {
    loader: string;
    /** Compressed, in base64. */
    bundle: string;
    checksum: string;
}

const loaded = new Map<string, AgentCode>();

export function agentCode(bundleName: string): AgentCode {
    let code = loaded.get(bundleName);
    if (!code) {
        // The package's own name leads to the same folder from the sources and from the compiled files.
        const directory = join(dirname(require.resolve("quorate/package.json")), "dist", "agent", "bundles");
        const loader = readFileSync(join(directory, loaderFile), "utf8");
        const bundle = readFileSync(join(directory, `${bundleName}.js.br`), "base64");
        code = { loader, bundle, checksum: checksum([loader, bundle]) };
        loaded.set(bundleName, code);
    }
    return code;
}

export const agentConfigMapName = (cluster: string): string => `${cluster}-agent`;

export function createAgentConfigMap(
    name: string,
    bundleName: string,
    metadata: k8s.types.input.meta.v1.ObjectMeta,
    opts: pulumi.CustomResourceOptions,
): k8s.core.v1.ConfigMap {
    const { loader, bundle } = agentCode(bundleName);
    // A new release replaces the ConfigMap, which `protect` on the component must not forbid.
    return new k8s.core.v1.ConfigMap(
        name,
        { metadata, data: { [loaderFile]: loader }, binaryData: { [bundleFile]: bundle } },
        { ...opts, protect: false },
    );
}
