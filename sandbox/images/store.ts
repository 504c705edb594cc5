// The cache holds a containerd store with every image unpacked and no container in it. Each cluster gets a copy made
// of hard links, which takes no time and carries nothing over from the cluster before.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFile, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { cacheEntry, ensureBuilt, folderContents } from "../support/cache";
import { step } from "../support/progress";
import { run } from "../support/run";
import { waitFor } from "../support/wait";
import { buildGoModule, goPrograms } from "../tools/go";
import { writeArchive } from "./archive";
import { systemProgram } from "./bases";
import { ImageFilesystem } from "./filesystem";
import { GO_MODULES_IN_IMAGES, RECIPES, type Recipe } from "./recipes";

const IMPORTER_CONFIG = `version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
`;

/** The folders whose databases containerd changes in place. It only adds or removes the other files. */
const DATABASE_FOLDERS = ["io.containerd.metadata.v1.bolt", "io.containerd.snapshotter.v1.overlayfs"];

async function importImage(name: string, recipe: Recipe, folder: string, ctr: readonly string[]): Promise<void> {
    const files = new ImageFilesystem(folder);
    await files.directory("/");
    const archive = await writeArchive(name, files.root, await recipe(files), folder);
    await run([...ctr, "images", "import", archive]);
    await rm(folder, { recursive: true });
}

async function fillStore(store: string): Promise<void> {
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
    const ctr = [systemProgram("ctr"), "--address", socket, "--namespace", "k8s.io"];
    const umask = process.umask(0o022);
    try {
        await waitFor("containerd", 30, async () => (await run([...ctr, "version"])) !== "");
        for (const [name, recipe] of Object.entries(RECIPES)) {
            await step(`building the image ${name}`, () => importImage(name, recipe, join(work, "image"), ctr));
        }
    } finally {
        process.umask(umask);
        containerd.kill();
        await exited;
    }
    await rm(work, { recursive: true });
}

/** Builds the images unless they are cached, and returns their store. */
export async function buildImageStore(): Promise<string> {
    for (const module of GO_MODULES_IN_IMAGES) {
        await buildGoModule(module);
    }
    const store = cacheEntry("images", [
        folderContents(__dirname),
        GO_MODULES_IN_IMAGES.map((module) => basename(goPrograms(module))),
        await run([systemProgram("containerd"), "--version"]),
    ]);
    await ensureBuilt(store, fillStore);
    return store;
}

export async function copyImageStore(store: string, target: string): Promise<void> {
    await run(["cp", "--archive", "--link", store, target]);
    for (const folder of DATABASE_FOLDERS) {
        for (const name of (await readdir(join(store, folder))).filter((file) => file.endsWith(".db"))) {
            await rm(join(target, folder, name));
            await copyFile(join(store, folder, name), join(target, folder, name));
        }
    }
}
