import { existsSync, readdirSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { machine } from "node:os";
import { delimiter, join } from "node:path";
import { refuseIfAny } from "../preflight";
import { cacheEntry, ensureBuilt } from "../support/cache";
import type { Step } from "../support/progress";
import { findProgram, run, SYSTEM_DIRECTORIES } from "../support/run";

export const CNI_DIRECTORY = "/usr/lib/cni";

/** Each package, with a file or program that shows it is there. Another build of the same program will do. */
const PACKAGES: Readonly<Record<string, string>> = {
    "busybox-static": "busybox",
    catatonit: "catatonit",
    conntrack: "conntrack",
    containerd: "containerd",
    "containernetworking-plugins": `${CNI_DIRECTORY}/bridge`,
    e2fsprogs: "mkfs.ext4",
    iproute2: "ip",
    iptables: "iptables",
    nftables: "nft",
    runc: "runc",
    tzdata: "/usr/share/zoneinfo/UTC",
};

function isPresent(evidence: string): boolean {
    return evidence.startsWith("/") ? existsSync(evidence) : findProgram(evidence, SYSTEM_DIRECTORIES) !== undefined;
}

const env = { DEBIAN_FRONTEND: "noninteractive", PATH: SYSTEM_DIRECTORIES.join(delimiter) };
const apt = ["apt-get", "--yes", "--option", "DPkg::Lock::Timeout=300"];

export function systemPackageSteps(packages = PACKAGES): Step[] {
    const missing = Object.entries(packages)
        .filter(([, evidence]) => !isPresent(evidence))
        .map(([name]) => name);
    if (missing.length === 0) {
        return [];
    }
    if (findProgram("apt-get") === undefined) {
        refuseIfAny([`It needs apt-get, or else the equivalents of these Debian packages: ${missing.join(", ")}.`]);
    }
    const install = async (): Promise<void> => {
        // apt refuses to work after an interrupted install. If that install still runs, apt waits for it below.
        await run(["dpkg", "--configure", "--pending"], { env }).catch(() => undefined);
        await run([...apt, "update"], { env });
        await run([...apt, "install", "--no-install-recommends", ...missing], { env });
    };
    return [{ title: `installing ${missing.join(", ")}`, run: install }];
}

/** Unpacks a package, and those it needs that are not installed. Installing it would start its service on the machine. */
export async function unpackDebianPackage(name: string, folder: string): Promise<void> {
    const archives = join(folder, "archives");
    await mkdir(join(archives, "partial"), { recursive: true });
    await run([...apt, "update"], { env });
    const download = [
        "--download-only",
        "--reinstall",
        "--no-install-recommends",
        "--option",
        `Dir::Cache::archives=${archives}`,
    ];
    await run([...apt, "install", ...download, name], { env });
    for (const file of readdirSync(archives).filter((each) => each.endsWith(".deb")))
        await run(["dpkg-deb", "--extract", join(archives, file), folder], { env });
}

/** The LD_LIBRARY_PATH for a program that was unpacked there. */
export const libraryPathIn = (folder: string): string => join(folder, "usr/lib", `${machine()}-linux-gnu`);

/** Returns its path. Its package is unpacked and not installed, which would start a Prometheus on the machine. */
export async function fetchPromtool(): Promise<string> {
    const present = findProgram("promtool");
    if (present) return present;
    const entry = cacheEntry("promtool", []);
    await ensureBuilt(entry, async (cwd) => {
        await run([...apt, "update"], { env });
        // It has a package of its own from Debian 13 on.
        const download = (name: string): Promise<string> => run([...apt, "download", name], { env, cwd });
        await download("promtool").catch(() => download("prometheus"));
        await run(["dpkg-deb", "--extract", readdirSync(cwd)[0] ?? "", "."], { cwd });
    });
    return join(entry, "usr", "bin", "promtool");
}
