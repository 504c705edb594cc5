import { createHash } from "node:crypto";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

export const repository = join(__dirname, "..");

/** Holds everything that the sandbox downloads, builds or writes. */
export const cacheDirectory = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "quorate");

/** Holds the state of each further sandbox, which runs beside the usual one and shares what was built. */
export const namedSandboxes = join(cacheDirectory, "sandboxes");

function stateFolder(name: string | undefined): string {
    if (!name) return join(cacheDirectory, "state");
    if (!/^[a-z0-9-]{1,30}$/.test(name))
        throw new Error(`QUORATE_SANDBOX is "${name}". Give up to 30 lower-case letters, digits and hyphens.`);
    return join(namedSandboxes, name);
}

const root = stateFolder(process.env.QUORATE_SANDBOX);

/** A name for something that is global to the machine, such as a cgroup or a lock, and that belongs to a folder. */
export function globalName(folder: string): string {
    return `quorate-${createHash("sha256").update(folder).digest("hex").slice(0, 8)}`;
}

export const sandboxName = globalName(root);

/** What belongs to one cluster, and goes with it. */
export const state = {
    root,
    bin: join(root, "bin"),
    config: join(root, "config"),
    kubeconfig: join(root, "kubeconfig"),
    logs: join(root, "logs"),
    pki: join(root, "pki"),
    pulumiBackend: join(root, "pulumi-backend"),
    pulumiHome: join(root, "pulumi-home"),
    record: join(root, "node.json"),
    resolvConf: join(root, "config", "client-resolv.conf"),
    volumes: join(root, "volumes"),
} as const;

/** The /var/lib of a worker or of the control plane, which outlives a power cut. */
export const varLibOf = (node: string): string => join(root, "nodes", node);

/** A worker's /run, as the control plane sees it. */
export const runFolderOf = (worker: string): string => join("/run/workers", worker);
