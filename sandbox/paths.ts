import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const repository = join(__dirname, "..");

/** Holds everything that the sandbox downloads, builds or writes. */
export const cacheDirectory = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "quorate");

/** Names what is global to the machine (cgroups, the lock), so that each cache can run a sandbox of its own. */
export const sandboxName = `quorate-${createHash("sha256").update(cacheDirectory).digest("hex").slice(0, 8)}`;

const root = join(cacheDirectory, "state");

/** What belongs to one cluster, and goes with it. */
export const state = {
    root,
    bin: join(root, "bin"),
    config: join(root, "config"),
    containerd: join(root, "containerd"),
    controlSocket: join(root, "control.sock"),
    kubeconfig: join(root, "kubeconfig"),
    logs: join(root, "logs"),
    nodeRecord: join(root, "node.json"),
    pki: join(root, "pki"),
    pulumiBackend: join(root, "pulumi-backend"),
    pulumiHome: join(root, "pulumi-home"),
    resolvConf: join(root, "config", "client-resolv.conf"),
    varLib: join(root, "var-lib"),
    volumes: join(root, "volumes"),
} as const;
