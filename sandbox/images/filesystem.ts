import { existsSync } from "node:fs";
import { appendFile, chmod, chown, copyFile, cp, mkdir, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { installCondaPackages } from "../tools/conda";
import { libraryPathIn, unpackDebianPackage } from "../tools/debian";
import { sharedLibraries } from "./libraries";

export interface User {
    readonly name: string;
    readonly uid: number;
    readonly gid: number;
    readonly home: string;
}

/** glibc loads these itself, so `ldd` does not list them. From 2.34 on they are part of libc. */
const NAME_SERVICE_LIBRARIES = ["libnss_files.so.2", "libnss_dns.so.2", "libresolv.so.2"];

/** An image's files, put together in a folder. Targets are absolute paths as a container sees them. */
export class ImageFilesystem {
    readonly root: string;
    private readonly condaFolder: string;
    private readonly debianFolder: string;
    private condaPrefix = "";

    constructor(workFolder: string) {
        this.root = join(workFolder, "root");
        this.condaFolder = join(workFolder, "conda");
        this.debianFolder = join(workFolder, "debian");
    }

    /** Installs packages outside the image, to pick files from, and returns where. */
    async fetchConda(packages: readonly string[], prefixInImage: string): Promise<string> {
        await installCondaPackages(packages, this.condaFolder, prefixInImage);
        this.condaPrefix = prefixInImage;
        return this.condaFolder;
    }

    /** Unpacks a package outside the image, with the libraries that this machine lacks, and returns where. */
    async fetchDebian(name: string): Promise<string> {
        await unpackDebianPackage(name, this.debianFolder);
        return this.debianFolder;
    }

    async directory(target: string, mode = 0o755, owner?: User): Promise<void> {
        const path = join(this.root, target);
        await mkdir(path, { recursive: true });
        await chown(path, owner?.uid ?? 0, owner?.gid ?? 0);
        await chmod(path, mode);
    }

    async file(target: string, lines: readonly string[], mode = 0o644): Promise<void> {
        await writeFile(await this.place(target), `${lines.join("\n")}\n`, { mode });
    }

    async symlink(target: string, pointsTo: string): Promise<void> {
        await symlink(pointsTo, await this.place(target));
    }

    async copyFolder(source: string, target: string): Promise<void> {
        await cp(source, await this.place(target), { recursive: true, dereference: true });
    }

    async user({ name, uid, gid, home }: User): Promise<void> {
        await appendFile(await this.place("/etc/passwd"), `${name}:x:${uid}:${gid}::${home}:/sbin/nologin\n`);
        await appendFile(await this.place("/etc/group"), `${name}:x:${gid}:\n`);
    }

    /** Copies a program or plugin, with the shared libraries that it needs. */
    async program(source: string, target: string): Promise<void> {
        await copyFile(source, await this.place(target));
        for (const library of await sharedLibraries(
            source,
            source.startsWith(this.debianFolder) ? libraryPathIn(this.debianFolder) : "",
        )) {
            await this.library(library);
            if (basename(library) === "libc.so.6") {
                const extras = NAME_SERVICE_LIBRARIES.map((name) => join(dirname(library), name)).filter(existsSync);
                await Promise.all(extras.map((extra) => this.library(extra)));
            }
        }
    }

    private async library(source: string): Promise<void> {
        const fromConda = source.startsWith(this.condaFolder);
        const path = await this.place(
            fromConda ? join(this.condaPrefix, "lib", basename(source)) : source.replace(this.debianFolder, ""),
        );
        if (!existsSync(path)) {
            await copyFile(source, path);
        }
    }

    private async place(target: string): Promise<string> {
        const path = join(this.root, target);
        await mkdir(dirname(path), { recursive: true });
        return path;
    }
}
