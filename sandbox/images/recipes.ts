// A stand-in holds no more than its stock image does. Otherwise the tests would pass where users' pods fail.
import { join } from "node:path";
import { goProgram, type GoModuleName } from "../tools/go";
import type { ImageConfig } from "./archive";
import { addBusyboxBase, addDistrolessBase, addEntrypoint, addGnuBase, DEFAULT_PATH, systemProgram } from "./bases";
import type { ImageFilesystem, User } from "./filesystem";
import { buildMysql } from "./mysql";
import type { Image } from "./names";

export interface Recipe {
    /** What it copies programs from. */
    readonly goModule?: GoModuleName;
    build(files: ImageFilesystem): Promise<ImageConfig>;
}

async function buildEtcd(files: ImageFilesystem, module: GoModuleName): Promise<ImageConfig> {
    await addDistrolessBase(files);
    for (const program of ["etcd", "etcdctl", "etcdutl"]) {
        await files.program(goProgram(module, program), `/usr/local/bin/${program}`);
    }
    await files.directory("/var/etcd");
    await files.directory("/var/lib/etcd");
    return { Cmd: ["/usr/local/bin/etcd"], WorkingDir: "/var/lib/etcd/" };
}

async function buildHaproxy(files: ImageFilesystem): Promise<ImageConfig> {
    const haproxy: User = { name: "haproxy", uid: 99, gid: 99, home: "/var/lib/haproxy" };
    const unpacked = await files.fetchDebian("haproxy");
    await addGnuBase(files, "dash");
    await files.user(haproxy);
    await files.program(join(unpacked, "usr/sbin/haproxy"), "/usr/local/sbin/haproxy");
    return { Entrypoint: await addEntrypoint(files, "haproxy"), User: haproxy.name, StopSignal: "SIGUSR1" };
}

async function buildNode(files: ImageFilesystem): Promise<ImageConfig> {
    const node: User = { name: "node", uid: 1000, gid: 1000, home: "/home/node" };
    const conda = await files.fetchConda(["nodejs=24.16.0"], "/usr/local");
    await addGnuBase(files, "dash");
    await files.user(node);
    await files.directory(node.home, 0o755, node);
    await files.program(join(conda, "bin/node"), "/usr/local/bin/node");
    return { Entrypoint: await addEntrypoint(files, "node"), Cmd: ["node"] };
}

async function buildPause(files: ImageFilesystem): Promise<ImageConfig> {
    // With -P it does what the stock program does: wait, and reap the orphans of a shared PID namespace.
    await files.program(systemProgram("catatonit"), "/pause");
    return { Entrypoint: ["/pause", "-P"], User: "65535:65535" };
}

async function buildPrometheus(files: ImageFilesystem): Promise<ImageConfig> {
    const conda = await files.fetchConda(["prometheus=2.34.0"], "/usr");
    await addBusyboxBase(files);
    await files.program(join(conda, "bin/prometheus"), "/bin/prometheus");
    return { Entrypoint: ["/bin/prometheus"], User: "65534" };
}

async function buildSeaweedfs(files: ImageFilesystem): Promise<ImageConfig> {
    const conda = await files.fetchConda(["seaweedfs=4.18"], "/usr");
    await addBusyboxBase(files);
    await files.program(join(conda, "bin/weed"), "/usr/bin/weed");
    return { Entrypoint: ["/usr/bin/weed"] };
}

async function buildVault(files: ImageFilesystem): Promise<ImageConfig> {
    const vault: User = { name: "vault", uid: 100, gid: 1000, home: "/home/vault" };
    const conda = await files.fetchConda(["vault=2.0.1"], "/usr");
    await addBusyboxBase(files);
    await files.user(vault);
    for (const folder of [vault.home, "/vault", "/vault/config", "/vault/file", "/vault/logs"]) {
        await files.directory(folder, 0o755, vault);
    }
    await files.program(join(conda, "bin/vault"), "/bin/vault");
    return { Entrypoint: await addEntrypoint(files, "vault"), Cmd: ["server", "-dev"], User: vault.name };
}

async function buildVitess(files: ImageFilesystem): Promise<ImageConfig> {
    const vitess: User = { name: "vitess", uid: 999, gid: 999, home: "/home/vitess" };
    await addGnuBase(files, "dash");
    await files.user(vitess);
    await files.directory("/vt", 0o755, vitess);
    for (const program of ["vtctld", "vtctldclient"]) {
        await files.program(goProgram("vitess", program), `/vt/bin/${program}`);
    }
    return { Cmd: ["bash"], Env: [`PATH=/vt/bin:${DEFAULT_PATH}`, "VTROOT=/vt"], User: vitess.name };
}

const etcd = (goModule: GoModuleName): Recipe => ({ goModule, build: (files) => buildEtcd(files, goModule) });

export const RECIPES: Readonly<Record<Image, Recipe>> = {
    etcd36: etcd("etcd-3.6"),
    etcd37: etcd("etcd-3.7"),
    // Older than its tag: this is the machine's own distribution's.
    haproxy: { build: buildHaproxy },
    // Only a source to move in from.
    mysql80: { build: (files) => buildMysql(files, "8.0.33") },
    // Older than its tag: this is conda-forge's 8.4.
    mysql84: { build: (files) => buildMysql(files, "8.4.2") },
    mysql96: { build: (files) => buildMysql(files, "9.6.0") },
    node: { build: buildNode },
    pause: { build: buildPause },
    prometheus: { build: buildPrometheus },
    seaweedfs: { build: buildSeaweedfs },
    vault: { build: buildVault },
    vitess: { goModule: "vitess", build: buildVitess },
};
