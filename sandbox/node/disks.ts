// A volume of the class `network` is an ext4 file system in a file, which one worker at a time mounts as a loop device.
import { existsSync, readdirSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { state } from "../paths";
import { run } from "../support/run";

const HUNG = ".hung";

/** Without this, ext4 would write out every inode table of the sparse file. */
export const DISK_MOUNT_OPTIONS = "loop,noinit_itable";

export const diskOf = (volume: string): string => join(state.volumes, `${volume}.ext4`);

export async function createDisk(volume: string, bytes: number): Promise<void> {
    if (existsSync(diskOf(volume))) return;
    const unfinished = `${diskOf(volume)}.new`;
    await run(["truncate", "--size", String(bytes), unfinished]);
    await run(["mkfs.ext4", "-qF", "-m", "0", "-E", "lazy_itable_init,lazy_journal_init,nodiscard", unfinished]);
    await rename(unfinished, diskOf(volume));
}

/** A second mount of the file is the same file system as the worker's, and can be had when the worker is gone. */
async function fsfreeze(disk: string, flag: "--freeze" | "--unfreeze"): Promise<void> {
    const script = `mount -o ${DISK_MOUNT_OPTIONS} "$0" "$1" && fsfreeze ${flag} "$1"`;
    await run(["unshare", "--mount", "sh", "-c", script, disk, state.volumes], { env: { LC_ALL: "C" } });
}

export async function hangDisk(volume: string): Promise<void> {
    // Noted first, because a frozen file system outlives the sandbox unless `down` finds it.
    await writeFile(diskOf(volume) + HUNG, "");
    await fsfreeze(diskOf(volume), "--freeze");
}

async function resume(disk: string): Promise<void> {
    await fsfreeze(disk, "--unfreeze").catch((error: Error) => {
        // It is not frozen, as after a restart of the machine.
        if (!error.message.includes("Invalid argument")) throw error;
    });
    await rm(disk + HUNG);
}

export async function resumeAllDisks(): Promise<void> {
    const files = existsSync(state.volumes) ? readdirSync(state.volumes) : [];
    for (const file of files.filter((name) => name.endsWith(HUNG)))
        await resume(join(state.volumes, file.slice(0, -HUNG.length)));
}

export async function removeDisk(volume: string): Promise<void> {
    if (existsSync(diskOf(volume) + HUNG)) await resume(diskOf(volume));
    await rm(diskOf(volume), { force: true });
}
