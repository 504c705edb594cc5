// The parts of the stock images' base distributions that a pod is likely to use.
import { requireProgram, run, SYSTEM_DIRECTORIES } from "../support/run";
import type { ImageFilesystem } from "./filesystem";

export const DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** In both `debian:slim` and `oraclelinux:9-slim` as the MySQL image extends it. */
const GNU_PROGRAMS = `
    [ base64 basename bash cat chgrp chmod chown cp cut date dd df dirname du echo env expr false find grep gzip head
    id install ln ls md5sum mkdir mkfifo mktemp mv nproc od printenv printf pwd readlink realpath rm rmdir sed seq
    sha256sum sleep sort stat sync tail tee test timeout touch tr true truncate uname uniq wc whoami xargs
`
    .trim()
    .split(/\s+/);

export function systemProgram(name: string): string {
    return requireProgram(name, SYSTEM_DIRECTORIES);
}

export async function addDistrolessBase(files: ImageFilesystem): Promise<void> {
    await files.directory("/tmp", 0o1777);
    await files.directory("/root", 0o700);
    await files.user({ name: "root", uid: 0, gid: 0, home: "/root" });
    await files.user({ name: "nobody", uid: 65534, gid: 65534, home: "/nonexistent" });
    await files.file("/etc/nsswitch.conf", ["passwd: files", "group: files", "hosts: files dns"]);
}

export async function addGnuBase(files: ImageFilesystem, shell: "bash" | "dash"): Promise<void> {
    await addDistrolessBase(files);
    for (const folder of ["bin", "sbin", "lib", "lib64"]) {
        await files.directory(`/usr/${folder}`);
        await files.symlink(`/${folder}`, `usr/${folder}`);
    }
    await files.directory("/run");
    await files.symlink("/var/run", "../run");
    for (const name of new Set([...GNU_PROGRAMS, shell])) {
        await files.program(systemProgram(name), `/usr/bin/${name}`);
    }
    await files.symlink("/usr/bin/sh", shell);
}

export async function addBusyboxBase(files: ImageFilesystem): Promise<void> {
    await addDistrolessBase(files);
    const busybox = systemProgram("busybox");
    await files.program(busybox, "/bin/busybox");
    const applets = (await run([busybox, "--list"])).trim().split("\n");
    for (const applet of applets.filter((name) => name !== "busybox")) {
        await files.symlink(`/bin/${applet}`, "busybox");
    }
}

/** Like the stock scripts, it hands `program` any arguments that are not a command. It does none of their set-up. */
export async function addEntrypoint(files: ImageFilesystem, program: string): Promise<string[]> {
    const script = ["#!/bin/sh", `command -v -- "$1" >/dev/null || set -- ${program} "$@"`, 'exec "$@"'];
    await files.file("/usr/local/bin/docker-entrypoint.sh", script, 0o755);
    return ["docker-entrypoint.sh"];
}
