import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { state } from "../../paths";
import { run } from "../../support/run";
import { WORKERS } from "../addresses";
import { createDisk, removeDisk } from "../disks";
import { DISK_DRIVER } from "./disk-driver";

interface StorageClass {
    readonly volumeBindingMode: "Immediate" | "WaitForFirstConsumer";
    /** Returns the part of the PersistentVolume's spec that says where the volume is. `worker` is the scheduler's choice. */
    create(volume: string, bytes: number, worker: string | undefined): Promise<object>;
    grow?(volume: string, bytes: number): Promise<unknown>;
    remove(volume: string): Promise<unknown>;
}

const folderOf = (volume: string): string => join(state.volumes, volume);

/** Like a new ext4 disk: not empty, and writable only through `fsGroup`. */
async function localVolume(volume: string, workers: readonly string[]): Promise<object> {
    await mkdir(folderOf(volume), { recursive: true, mode: 0o755 });
    await mkdir(join(folderOf(volume), "lost+found"), { recursive: true, mode: 0o700 });
    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: workers }];
    return {
        local: { path: folderOf(volume) },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } },
    };
}

/** A folder of the host, which one worker alone may use, as on bare metal. */
const standard: StorageClass = {
    volumeBindingMode: "WaitForFirstConsumer",
    create: (volume, _bytes, worker) => localVolume(volume, worker === undefined ? WORKERS : [worker]),
    remove: (volume) => rm(folderOf(volume), { recursive: true, force: true }),
};

/** A file system in memory, which really fills and really grows. Only the nodes see its content. */
const sized: StorageClass = {
    volumeBindingMode: "Immediate",
    async create(volume, bytes) {
        await mkdir(folderOf(volume), { recursive: true });
        if ((await readdir(folderOf(volume))).length === 0)
            await run(["mount", "-t", "tmpfs", "-o", `mode=755,size=${bytes}`, "sized", folderOf(volume)]);
        return localVolume(volume, WORKERS);
    },
    grow: (volume, bytes) => run(["mount", "-o", `remount,size=${bytes}`, folderOf(volume)]),
    async remove(volume) {
        // It is unmounted already if an earlier attempt got that far.
        await run(["umount", "--lazy", folderOf(volume)]).catch(() => undefined);
        await standard.remove(volume);
    },
};

/** A disk that Kubernetes attaches to one worker at a time, as in a cloud. */
const network: StorageClass = {
    volumeBindingMode: "WaitForFirstConsumer",
    async create(volume, bytes) {
        await mkdir(state.volumes, { recursive: true });
        await createDisk(volume, bytes);
        return { flexVolume: { driver: DISK_DRIVER, fsType: "ext4" } };
    },
    remove: removeDisk,
};

export const DEFAULT_CLASS = "standard";

export const STORAGE_CLASSES: Readonly<Record<string, StorageClass>> = { standard, sized, network };

/** A further class that a test makes for this provisioner is like the default one. */
export function classOf({ storageClassName = "" }: { readonly storageClassName?: string }): StorageClass {
    return STORAGE_CLASSES[storageClassName] ?? standard;
}
