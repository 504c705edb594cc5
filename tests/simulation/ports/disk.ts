// A container's files: the member's volume, and the pod's own files for any other path.
import { dirname } from "node:path/posix";
import type { Disk } from "../../../agent/core/ports/disk";
import { checkDeletion } from "../invariants/data";
import type { Files } from "../model/files";
import { type Agent, notSimulated } from "./agent";

const usualDataBytes = 100 * 2 ** 20;

export function fakeDisk({ world, member, process }: Agent): Disk {
    const { volumePath } = world.servers;
    const pod = member?.pod;

    function filesOf(path: string): Files {
        if (!member || !pod) return notSimulated(world, "the Job's files");
        return path.startsWith(volumePath) ? member.volume : pod.files;
    }

    function toChange(path: string): Files {
        world.changed ||= path.startsWith(volumePath);
        return filesOf(path);
    }

    function mustExist(path: string): void {
        if (path !== volumePath && !filesOf(path).has(path)) throw new Error(`ENOENT: no such file, ${path}`);
    }

    function replace(path: string, content: string): boolean {
        if (filesOf(path).get(path) === content) return false;
        toChange(path).create(path, content);
        return true;
    }

    function sizeOf(path: string): number {
        return filesOf(path)
            .dataIn(path)
            .reduce((sum, { bytes = usualDataBytes }) => sum + bytes, 0);
    }

    return {
        read: (path) => filesOf(path).get(path) as string | undefined,
        replace,
        overwrite: replace,
        exists: (path) => filesOf(path).has(path),
        list: (path) => (mustExist(path), filesOf(path).list(path)),
        makeDirectory: (path) => toChange(path).makeDirectory(path),
        rename(from, to) {
            mustExist(from);
            mustExist(dirname(to));
            if (filesOf(to).list(to).length > 0) throw new Error(`ENOTEMPTY: directory not empty, ${to}`);
            toChange(from).rename(from, to);
        },
        syncDirectory: mustExist,
        remove: (path) => toChange(path).remove(path),
        removeLarge: (path) =>
            process.request(() => {
                const deleted = filesOf(path).dataIn(path);
                toChange(path).remove(path);
                checkDeletion(world, deleted);
            }),
        sizeOf: (path) => process.request(() => sizeOf(path)),
        async write(path, content) {
            mustExist(dirname(path));
            let text = "";
            for await (const piece of content) text += piece.toString();
            while (path.startsWith(volumePath) && member?.diskFault === "stalled")
                await new Promise<void>((resolve) => process.setTimer(0, resolve));
            await process.request(() => replace(path, text));
        },
        usage() {
            const sizeBytes = world.spec.storage.bytes;
            const freeBytes = member?.diskFault === "full" ? 0 : Math.max(0, sizeBytes - sizeOf(volumePath));
            return { sizeBytes, freeBytes };
        },
        open: () => notSimulated(world, "binary files"),
        readRange: () => notSimulated(world, "binary files"),
        unpack: () => notSimulated(world, "a restore"),
    };
}
