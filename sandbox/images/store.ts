// The cache holds a containerd store with the images unpacked and no container in it. Each worker gets a copy made
// of hard links, which takes no time and carries nothing over from the cluster before.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { containerdRootOf, onControlPlane } from "../node/folders";
import { runFolderOf } from "../paths";
import { cacheEntry, ensureBuilt } from "../support/cache";
import { run } from "../support/run";
import { waitFor } from "../support/wait";
import { systemProgram } from "./bases";
import { archiveOf } from "./build";
import { type Image, IMAGES } from "./names";

const IMPORTER_CONFIG = `version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
`;

/** The folders whose databases containerd changes in place. It only adds or removes the other files. */
const DATABASE_FOLDERS = ["io.containerd.metadata.v1.bolt", "io.containerd.snapshotter.v1.overlayfs"];

const ctrAt = (socket: string): string[] => [systemProgram("ctr"), "--address", socket, "--namespace", "k8s.io"];

/** The command that talks to a running worker's containerd. */
export function ctrOn(worker: string): string[] {
    return ctrAt(onControlPlane(join(runFolderOf(worker), "containerd", "containerd.sock")));
}

/** Gives a containerd those of the images that it lacks. */
export async function importImages(ctr: readonly string[], images: readonly Image[]): Promise<void> {
    const present = (await run([...ctr, "images", "list", "--quiet"])).split("\n");
    for (const image of images) {
        if (!present.includes(IMAGES[image])) await run([...ctr, "images", "import", archiveOf(image)]);
    }
}

async function fillStore(store: string, images: readonly Image[]): Promise<void> {
    const work = join(store, "work");
    const [socket, config] = [join(work, "s"), join(work, "containerd.toml")];
    await mkdir(work);
    await writeFile(config, IMPORTER_CONFIG);
    // In namespaces of its own and tied to this process, so that a killed build leaves no daemon or mount.
    const containerd = spawn(
        systemProgram("unshare"),
        [
            ...["--mount", "--net", systemProgram("setpriv"), "--pdeathsig", "KILL", systemProgram("containerd")],
            ...["--config", config, "--root", store, "--state", join(work, "run"), "--address", socket],
            ...["--log-level", "fatal"],
        ],
        { stdio: ["ignore", "ignore", "inherit"] },
    );
    const exited = once(containerd, "exit");
    const ctr = ctrAt(socket);
    try {
        await waitFor("containerd", 30, async () => (await run([...ctr, "version"])) !== "");
        await importImages(ctr, images);
    } finally {
        containerd.kill();
        await exited;
    }
    await rm(work, { recursive: true });
}

/** Returns a store with those images, which must have been built. */
export async function buildImageStore(images: readonly Image[]): Promise<string> {
    const archives = images.map((image) => basename(dirname(archiveOf(image))));
    const store = cacheEntry("images", [archives, await run([systemProgram("containerd"), "--version"])]);
    await ensureBuilt(store, (folder) => fillStore(folder, images));
    return store;
}

export async function copyImageStore(store: string, worker: string): Promise<void> {
    const target = containerdRootOf(worker);
    await mkdir(dirname(target), { recursive: true });
    await run(["cp", "--archive", "--link", store, target]);
    for (const folder of DATABASE_FOLDERS) {
        for (const name of (await readdir(join(store, folder))).filter((file) => file.endsWith(".db"))) {
            await rm(join(target, folder, name));
            await copyFile(join(store, folder, name), join(target, folder, name));
        }
    }
}
