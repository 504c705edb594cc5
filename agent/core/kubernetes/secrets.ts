import type { Secret } from "kubernetes-types/core/v1";
import type { KubernetesApi } from "../ports/kubernetes";

export type SecretContent = Record<string, string>;

export function contentOf(secret: Secret | undefined): SecretContent {
    const entries = Object.entries(secret?.data ?? {});
    return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
}

/** Sets keys of the Secret as it was read, and fails with 409 if it has changed since. Returns whether any differed. */
export async function writeSecret(
    api: KubernetesApi,
    secret: Secret,
    content: SecretContent,
    annotations: Record<string, string> = {},
): Promise<boolean> {
    const present = contentOf(secret);
    const entries = Object.entries(content);
    if (entries.every(([key, value]) => (present[key] ?? "") === value)) return false;
    await api.patch("secrets", secret.metadata?.name ?? "", {
        metadata: { resourceVersion: secret.metadata?.resourceVersion, annotations },
        data: Object.fromEntries(
            entries.map(([key, value]) => [key, value ? Buffer.from(value).toString("base64") : null]),
        ),
    });
    return true;
}

/** Makes the Secret of that name hold `content` in each of the namespaces. */
export async function publishSecret(
    api: KubernetesApi,
    name: string,
    namespaces: string[],
    content: SecretContent,
    annotations: Record<string, string> = {},
): Promise<void> {
    for (const namespace of namespaces) {
        const there = api.in(namespace);
        await writeSecret(there, await there.get("secrets", name), content, annotations);
    }
}
