import { mkdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { liftAllFaults } from "./faults";
import { builtImages, imageSteps } from "./images/build";
import { ALL_IMAGES, type Image } from "./images/names";
import { buildImageStore, copyImageStore, ctrOn, importImages } from "./images/store";
import { type IpFamily, WORKERS } from "./node/addresses";
import { orderSandbox } from "./node/control";
import { runningSandbox, type SandboxRecord, startSandbox, stopSandbox } from "./node/process";
import { repository, sandboxName, state } from "./paths";
import { accessProblems, refuseIfAny, startProblems, thisMachine } from "./preflight";
import { ensureStacks } from "./pulumi/stacks";
import { installPulumi, pulumiSteps, userHasPulumi } from "./pulumi/toolchain";
import { cacheEntry, folderContents } from "./support/cache";
import { replaceWithLink } from "./support/link";
import { withLock } from "./support/lock";
import { report, runSteps, type Step } from "./support/progress";
import { systemPackageSteps } from "./tools/debian";
import { goModuleSteps } from "./tools/go";
import { kubernetesPrograms, kubernetesStep, objectStoreModule } from "./tools/kubernetes";

export interface UpOptions {
    /** Without it, a running cluster keeps its own, and a new one has IPv4. */
    readonly ipFamily?: IpFamily;
    /** Those that must be on the workers. By default, all. */
    readonly images?: readonly Image[];
}

function sourcesVersion(): string {
    const sources = ["images", "node", "node/inside"].map((folder) => folderContents(join(__dirname, folder)));
    return basename(cacheEntry("sandbox", [kubernetesPrograms, sources]));
}

async function removeCluster(): Promise<void> {
    await stopSandbox();
    await rm(state.root, { recursive: true, force: true, maxRetries: 5 });
}

async function installClients(): Promise<void> {
    await mkdir(state.bin, { recursive: true });
    await replaceWithLink(join(kubernetesPrograms, "kubectl"), join(state.bin, "kubectl"));
    if (!userHasPulumi()) {
        await installPulumi();
    }
    await ensureStacks(repository);
}

async function createCluster(ipFamily: IpFamily): Promise<void> {
    const imageStore = await buildImageStore(builtImages());
    await removeCluster();
    // Private, because it holds the administrator's key and every volume.
    await mkdir(state.root, { recursive: true, mode: 0o700 });
    for (const worker of WORKERS) await copyImageStore(imageStore, worker);
    await startSandbox(sourcesVersion(), ipFamily);
    await installClients();
    await orderSandbox("become-ready");
}

/** Gives the running workers those of the images that they lack. */
export async function loadImages(images: readonly Image[]): Promise<void> {
    await Promise.all(WORKERS.map((worker) => importImages(ctrOn(worker), images)));
}

function checkRunning({ ipFamily, version }: SandboxRecord, wanted: IpFamily | undefined): void {
    if (wanted !== undefined && wanted !== ipFamily) {
        throw new Error(
            `--ip-family is ${wanted}, but the running cluster has ${ipFamily}. Run \`down\` first, which deletes its data.`,
        );
    }
    if (version !== sourcesVersion()) {
        report("the running cluster has other images or settings than this checkout; `down` and `up` renew it");
    }
}

/** What `up` does. It refuses at once on a machine that cannot run the sandbox. */
export function upSteps({ ipFamily, images = ALL_IMAGES }: UpOptions = {}): Step[] {
    refuseIfAny(startProblems(thisMachine()));
    const running = runningSandbox();
    if (running) checkRunning(running, ipFamily);
    const start = async (): Promise<void> => {
        if (runningSandbox() === undefined) return createCluster(ipFamily ?? "ipv4");
        await installClients();
        await liftAllFaults();
        await loadImages(images);
    };
    return [
        ...systemPackageSteps(),
        kubernetesStep(),
        ...goModuleSteps(objectStoreModule),
        ...pulumiSteps(),
        ...images.flatMap(imageSteps),
        { title: running ? "checking the cluster" : "starting the cluster", run: () => withLock(sandboxName, start) },
    ];
}

/** Makes sure that the sandbox is running and sound. A running cluster is kept; a dead one is replaced by an empty one. */
export async function up(options?: UpOptions): Promise<void> {
    await runSteps(upSteps(options));
}

/** Stops the cluster and deletes it, with its volumes and Pulumi's state. What was built stays in the cache. */
export async function down(): Promise<void> {
    refuseIfAny(accessProblems(thisMachine()));
    await runSteps([{ title: "removing the cluster", run: () => withLock(sandboxName, removeCluster) }]);
}
