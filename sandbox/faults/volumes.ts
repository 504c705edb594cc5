import { readdirSync, rmSync, statfsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { hangDisk, resumeAllDisks } from "../node/disks";
import { onControlPlane } from "../node/folders";
import { run } from "../support/run";
import { findPod, findVolume } from "./objects";
import { freezePod, killContainer, thawPod } from "./pods";

const TMPFS = 0x01021994;

/** The host's folder behind a PersistentVolumeClaim. */
export async function claimDirectory(namespace: string, claim: string): Promise<string> {
    const { spec } = await findVolume(namespace, claim);
    if (spec?.local === undefined) {
        throw new Error(`The claim ${namespace}/${claim} has no folder. Give it the class standard or sized.`);
    }
    return spec.local.path;
}

/** Blocks every write to a claim of the class `network`, in the kernel, where no signal ends it. Reads go on. */
export async function hangWrites(namespace: string, claim: string): Promise<void> {
    const { metadata, spec } = await findVolume(namespace, claim);
    if (spec?.flexVolume === undefined) {
        throw new Error(`The claim ${namespace}/${claim} is no disk of its own. Give it the class network.`);
    }
    await hangDisk(metadata?.name ?? "");
}

/** Lifts `hangWrites` from every claim. */
export const resumeWrites = resumeAllDisks;

/** Takes all the free space of a claim of the class `sized`, until the result is called. */
export async function fillVolume(namespace: string, claim: string): Promise<() => Promise<void>> {
    const directory = onControlPlane(await claimDirectory(namespace, claim));
    const { type, bavail, bsize } = statfsSync(directory);
    if (type !== TMPFS) throw new Error(`The claim ${namespace}/${claim} is on the host's own disk.`);
    const filler = join(directory, "filler");
    // Most of it at once, and then whatever the server has left of the rest.
    await run(["fallocate", "--length", String(Math.max(1, bavail * bsize - 2 ** 25)), filler]);
    await run(["dd", "if=/dev/zero", `of=${filler}`, "bs=4096", "count=20000", "oflag=append", "conv=notrunc"]).catch(
        () => undefined,
    );
    return () => rm(filler, { force: true });
}

/** Deletes every file of a pod's claim and kills its server, but leaves the pod and the claim. */
export async function emptyVolume(namespace: string, name: string, claim: string, server: string): Promise<void> {
    const [directory, pod] = [onControlPlane(await claimDirectory(namespace, claim)), await findPod(namespace, name)];
    await freezePod(pod);
    try {
        for (const entry of readdirSync(directory)) rmSync(join(directory, entry), { recursive: true });
        killContainer(pod, server);
    } finally {
        thawPod(pod);
    }
}
