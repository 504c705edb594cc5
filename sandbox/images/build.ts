// Each image is cached by itself, so that it can be built when something first needs it.
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { buildStep, cacheEntry, folderContents } from "../support/cache";
import type { Step } from "../support/progress";
import { goModuleSteps, goPrograms } from "../tools/go";
import { writeArchive } from "./archive";
import { ImageFilesystem } from "./filesystem";
import { ALL_IMAGES, type Image, IMAGES } from "./names";
import { RECIPES } from "./recipes";

const ARCHIVE = "image.tar";

function entryOf(image: Image): string {
    const { goModule } = RECIPES[image];
    return cacheEntry(`image-${image}`, [image, folderContents(__dirname), goModule && basename(goPrograms(goModule))]);
}

export const archiveOf = (image: Image): string => join(entryOf(image), ARCHIVE);

export const builtImages = (): Image[] => ALL_IMAGES.filter((image) => existsSync(archiveOf(image)));

async function build(image: Image, folder: string): Promise<void> {
    const work = join(folder, "work");
    await mkdir(work);
    const umask = process.umask(0o022);
    try {
        const files = new ImageFilesystem(work);
        await files.directory("/");
        const config = await RECIPES[image].build(files);
        await rename(await writeArchive(IMAGES[image], files.root, config, work), join(folder, ARCHIVE));
    } finally {
        process.umask(umask);
    }
    await rm(work, { recursive: true });
}

export function imageSteps(image: Image): Step[] {
    const { goModule } = RECIPES[image];
    const own = buildStep(`building the image ${IMAGES[image]}`, entryOf(image), (folder) => build(image, folder));
    return [...(goModule ? goModuleSteps(goModule) : []), own];
}
