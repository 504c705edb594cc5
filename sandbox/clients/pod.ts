import type { Container, Volume } from "kubernetes-types/core/v1";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";

export interface ClientPod extends Pick<Container, "image" | "command" | "env" | "readinessProbe"> {
    name: string;
    /** The worker to run on. */
    node?: string;
    /** A ServiceAccount whose token it gets. */
    account?: string;
    /** Volumes by the path at which each is mounted. */
    mounts?: Record<string, Omit<Volume, "name">>;
}

/** For an image whose program is run with `kubectl exec`. */
export const idle = ["sleep", "3600"];

export async function removePod(kubectl: Kubectl, name: string): Promise<void> {
    await kubectl.run(["delete", "pod", name, "--ignore-not-found", "--now"]);
}

/** Creates a pod that meets the restricted standard, labelled `app` with its name, in place of any earlier one of that name. */
export async function createPod(
    kubectl: Kubectl,
    { name, node, account, mounts, env = [], ...container }: ClientPod,
): Promise<void> {
    const volumes = Object.entries({ "/tmp": { emptyDir: {} }, ...mounts });
    await removePod(kubectl, name);
    await kubectl.apply({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name, labels: { app: name } },
        spec: {
            restartPolicy: "Never",
            nodeSelector: node === undefined ? undefined : { "kubernetes.io/hostname": node },
            terminationGracePeriodSeconds: 5,
            serviceAccountName: account,
            automountServiceAccountToken: account !== undefined,
            enableServiceLinks: false,
            securityContext: {
                runAsNonRoot: true,
                runAsUser: 999,
                fsGroup: 999,
                seccompProfile: { type: "RuntimeDefault" },
            },
            containers: [
                {
                    ...container,
                    name: "client",
                    env: [{ name: "HOME", value: "/tmp" }, ...env],
                    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
                    volumeMounts: volumes.map(([mountPath], index) => ({ name: `volume-${index}`, mountPath })),
                },
            ],
            volumes: volumes.map(([, source], index) => ({ ...source, name: `volume-${index}` })),
        },
    });
}

/** Returns once the pod is ready. */
export async function startPod(kubectl: Kubectl, pod: ClientPod): Promise<void> {
    await createPod(kubectl, pod);
    await kubectl.run(["wait", `pod/${pod.name}`, "--for=condition=Ready", "--timeout=300s"]);
}

/** Leads a port on the host's loopback to a pod's HTTP port. */
export async function forwardPort(
    kubectl: Kubectl,
    pod: string,
    port: number,
): Promise<{ url: string; stop: () => void }> {
    const [program = "", ...args] = kubectl.command(["port-forward", pod, `:${port}`]);
    const forward = spawn(program, args, {
        env: { ...process.env, ...kubectl.env },
        stdio: ["ignore", "pipe", "ignore"],
    });
    let address: string | undefined;
    createInterface({ input: forward.stdout }).on("line", (line) => (address ??= /127\.0\.0\.1:\d+/.exec(line)?.[0]));
    await waitFor("the forwarded port", 20, () => address !== undefined);
    return { url: `http://${address}`, stop: () => forward.kill() };
}
