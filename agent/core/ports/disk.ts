export type Bytes = AsyncIterable<Buffer> | Iterable<Buffer>;

export interface OpenFile {
    size: number;
    /** Fills `buffer` from that offset, as far as the file reaches. */
    read(buffer: Buffer, offset: number): void;
    close(): void;
}

/** The container's file system. */
export interface Disk {
    /** Undefined if there is no such file. */
    read(path: string): string | undefined;
    /** Atomic and synced: a reader, or a crash, finds the old content or the new. Returns whether they differ. */
    replace(path: string, content: string): boolean;
    /** Keeps the inode, for a file that another container mounts. `mode` applies to a new file. */
    overwrite(path: string, content: string, mode?: number): void;
    exists(path: string): boolean;
    list(directory: string): string[];
    /** Makes the parents too. */
    makeDirectory(path: string, mode?: number): void;
    rename(from: string, to: string): void;
    /** Makes the directory's entries outlast a crash. */
    syncDirectory(path: string): void;
    /** Removes a file or a whole directory, if there is one. */
    remove(path: string): void;
    /** The same, without blocking the process. */
    removeLarge(path: string): Promise<void>;
    /** The space that a file or a whole directory takes, which is 0 if there is none. */
    sizeOf(path: string): Promise<number>;
    /** The size and free space of the file system that holds `path`. */
    usage(path: string): { sizeBytes: number; freeBytes: number };
    open(path: string): OpenFile;
    /** The bytes from `start` up to `end`, which is left out. */
    readRange(path: string, start: number, end: number): AsyncIterable<Buffer>;
    /** Resolves once all of the content is synced. */
    write(path: string, content: Bytes): Promise<void>;
    /** Unpacks a tar stream into the directory, and resolves once every file is synced. */
    unpack(directory: string, content: Bytes): Promise<void>;
}

export function readJson<T>(disk: Disk, path: string): T | undefined {
    const text = disk.read(path);
    return text === undefined ? undefined : (JSON.parse(text) as T);
}
