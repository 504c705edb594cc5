// How the agent gets into a pod: its code from a ConfigMap, run on the stock Node image.
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundleFile, type BundleName, type Command } from "../../agent/description";
import type { Container } from "./blueprint";
import { checksum } from "./checksum";
import { mirrored, type Registry } from "./registry";

type Volume = k8s.types.input.core.v1.Volume;

export const agentChecksumKey = "quorate/agent-checksum";

const agentImage = "docker.io/library/node:24.16.0-slim";

const codePath = "/opt/quorate";
const loaderFile = "loader.js";
export const agentProgram = `${codePath}/${loaderFile}`;
/** Frequent collections, which also free the buffers of a stream before they pile up. */
export const smallHeap = "--max-semi-space-size=1";

/** The optimising compilers would double the memory of a process that mostly waits. */
const nodeOptions = [smallHeap, "--no-opt", "--no-maglev"];

export interface AgentCode {
    loader: string;
    /** Compressed, in base64. */
    bundle: string;
    checksum: string;
}

const loaded = new Map<BundleName, AgentCode>();

export function agentCode(engine: BundleName): AgentCode {
    let code = loaded.get(engine);
    if (!code) {
        // Through the package's own name, which leads to the same folder from the sources and from the compiled files.
        const directory = join(dirname(require.resolve("quorate/package.json")), "dist", "agent", "bundles");
        const loader = readFileSync(join(directory, loaderFile), "utf8");
        const bundle = readFileSync(join(directory, `${engine}.js.br`), "base64");
        code = { loader, bundle, checksum: checksum([loader, bundle]) };
        loaded.set(engine, code);
    }
    return code;
}

export const agentConfigMapName = (cluster: string): string => `${cluster}-agent`;

export function createAgentConfigMap(
    name: string,
    engine: BundleName,
    metadata: k8s.types.input.meta.v1.ObjectMeta,
    opts: pulumi.CustomResourceOptions,
): k8s.core.v1.ConfigMap {
    const { loader, bundle } = agentCode(engine);
    // A new release replaces it, which `protect` on the component must not forbid.
    return new k8s.core.v1.ConfigMap(
        name,
        { metadata, data: { [loaderFile]: loader }, binaryData: { [bundleFile]: bundle } },
        { ...opts, protect: false },
    );
}

export const restrictedContainer: k8s.types.input.core.v1.SecurityContext = {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
};

export function restrictedPod(userId: number): k8s.types.input.core.v1.PodSecurityContext {
    return { runAsNonRoot: true, runAsUser: userId, runAsGroup: userId, seccompProfile: { type: "RuntimeDefault" } };
}

/** The token is mounted by hand, into the agent's containers alone, so that the server has no rights in Kubernetes. */
export function agentVolumes(cluster: string): Volume[] {
    const sources = [
        { serviceAccountToken: { path: "token", expirationSeconds: 86_400 } },
        { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    ];
    return [
        { name: "quorate-code", configMap: { name: agentConfigMapName(cluster) } },
        { name: "quorate-token", projected: { sources } },
    ];
}

export function agentContainer(
    name: string,
    { cluster, registry }: { cluster: string; registry: Registry | undefined },
    command: [Command | "watch", ...string[]],
    mounts: k8s.types.input.core.v1.VolumeMount[] = [],
    env: k8s.types.input.core.v1.EnvVar[] = [],
): Container {
    const fromPod = (variable: string, fieldPath: string): k8s.types.input.core.v1.EnvVar => ({
        name: variable,
        valueFrom: { fieldRef: { fieldPath } },
    });
    return {
        name,
        image: registry?.agentImage ?? mirrored(agentImage, registry),
        command: ["node", ...nodeOptions, agentProgram, ...command],
        env: [
            { name: "QUORATE_CLUSTER", value: cluster },
            fromPod("QUORATE_NAMESPACE", "metadata.namespace"),
            fromPod("QUORATE_POD", "metadata.name"),
            fromPod("QUORATE_POD_UID", "metadata.uid"),
            fromPod("QUORATE_POD_IP", "status.podIP"),
            ...env,
        ],
        resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { memory: "256Mi" } },
        securityContext: restrictedContainer,
        terminationMessagePolicy: "FallbackToLogsOnError",
        volumeMounts: [
            { name: "quorate-code", mountPath: codePath, readOnly: true },
            { name: "quorate-token", mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", readOnly: true },
            ...mounts,
        ],
    };
}
