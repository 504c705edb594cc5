import { mkdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { buildImageStore, copyImageStore } from "./images/store";
import { orderNode } from "./node/control";
import { runningNode, startNode, stopNode } from "./node/process";
import { repository, sandboxName, state } from "./paths";
import { accessProblems, refuseIfAny, startProblems, thisMachine } from "./preflight";
import { ensureStacks } from "./pulumi/stacks";
import { buildPulumi, installPulumi, userHasPulumi } from "./pulumi/toolchain";
import { cacheEntry, folderContents } from "./support/cache";
import { replaceWithLink } from "./support/link";
import { withLock } from "./support/lock";
import { report, step } from "./support/progress";
import { installSystemPackages } from "./tools/debian";
import { installKubernetes, kubernetesPrograms } from "./tools/kubernetes";

function nodeVersion(imageStore: string): string {
    const sources = folderContents(join(__dirname, "node", "inside"));
    return basename(cacheEntry("node", [imageStore, kubernetesPrograms, sources]));
}

async function removeCluster(): Promise<void> {
    await stopNode();
    await rm(state.root, { recursive: true, force: true, maxRetries: 5 });
}

async function createCluster(imageStore: string): Promise<void> {
    await removeCluster();
    // Private, because it holds the administrator's key and every volume.
    await mkdir(state.root, { recursive: true, mode: 0o700 });
    await copyImageStore(imageStore, state.containerd);
    await startNode(nodeVersion(imageStore));
}

async function installClients(): Promise<void> {
    await mkdir(state.bin, { recursive: true });
    await replaceWithLink(join(kubernetesPrograms, "kubectl"), join(state.bin, "kubectl"));
    if (!userHasPulumi()) {
        await installPulumi();
    }
    await ensureStacks(repository);
}

/** Makes sure that the sandbox is running and ready. A running cluster is kept; a dead one is replaced by an empty one. */
export async function up(): Promise<void> {
    refuseIfAny(startProblems(thisMachine()));
    await withLock(sandboxName, async () => {
        await installSystemPackages();
        await installKubernetes();
        if (!userHasPulumi()) {
            await buildPulumi();
        }
        const imageStore = await buildImageStore();

        const node = runningNode();
        if (node && node.version !== nodeVersion(imageStore)) {
            report("the running cluster has other images or settings than this checkout; `down` and `up` renew it");
        }
        await step(node ? "checking the cluster" : "starting the cluster", async () => {
            if (!node) {
                await createCluster(imageStore);
            }
            await installClients();
            await orderNode("become-ready");
        });
    });
}

/** Stops the cluster and deletes it, with its volumes and Pulumi's state. What was built stays in the cache. */
export async function down(): Promise<void> {
    refuseIfAny(accessProblems(thisMachine()));
    await withLock(sandboxName, () => step("removing the cluster", removeCluster));
}
