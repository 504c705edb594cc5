import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { sandboxName } from "../paths";
import { messageOf, waitFor } from "../support/wait";

const CGROUP_MOUNT = "/sys/fs/cgroup";

/** Against 1024 for each other session on the machine, so that a busy Pulumi or compiler does not starve the nodes. */
const CPU_SHARES = 2048;

/** A node's pods and daemons are below this. With no node, all the sandbox's are. */
export const cgroupOf = (node = ""): string => join("/", sandboxName, node);

function isVersion2(): boolean {
    return existsSync(join(CGROUP_MOUNT, "cgroup.controllers"));
}

function subfolders(folder: string): string[] {
    try {
        return readdirSync(folder, { withFileTypes: true })
            .filter((entry) => entry.isDirectory())
            .map((entry) => join(folder, entry.name));
    } catch (error) {
        // Cgroups come and go with their containers.
        if ((error as NodeJS.ErrnoException).code === "ENOENT") {
            return [];
        }
        throw error;
    }
}

/** A cgroup and everything below it, children first. */
function tree(cgroup: string): string[] {
    return existsSync(cgroup) ? [...subfolders(cgroup).flatMap(tree), cgroup] : [];
}

function hierarchies(): string[] {
    const mounts = isVersion2() ? [CGROUP_MOUNT] : subfolders(CGROUP_MOUNT);
    return mounts.filter((hierarchy) => existsSync(join(hierarchy, "cgroup.procs")));
}

function folderOf(controller: "cpu" | "freezer", node?: string): string {
    return join(CGROUP_MOUNT, isVersion2() ? "" : controller, cgroupOf(node));
}

/** What to freeze in order to stop a whole node. */
export const freezerOf = (node: string): string => folderOf("freezer", node);

function freezableCgroups(node?: string): string[] {
    return tree(folderOf("freezer", node));
}

function delegateControllers(cgroup: string): void {
    const controllers = readFileSync(join(cgroup, "cgroup.controllers"), "utf8").trim().split(" ");
    const needed = controllers.filter((name) => ["cpu", "cpuset", "hugetlb", "io", "memory", "pids"].includes(name));
    try {
        writeFileSync(join(cgroup, "cgroup.subtree_control"), needed.map((name) => `+${name}`).join(" "));
    } catch (error) {
        throw new Error(
            `Cannot enable controllers in ${cgroup} (${messageOf(error)}). ` +
                "In a container, the sandbox needs privileges and the host's cgroup namespace.",
        );
    }
}

/** Creates a node's cgroup, or with no node the sandbox's. */
export function createCgroups(node?: string): void {
    for (const hierarchy of hierarchies()) {
        const cgroup = join(hierarchy, cgroupOf(node));
        if (isVersion2()) delegateControllers(dirname(cgroup));
        mkdirSync(cgroup, { recursive: true });
    }
    if (node !== undefined) return;
    if (isVersion2()) writeFileSync(join(folderOf("cpu"), "cpu.weight"), String(Math.round((CPU_SHARES / 1024) * 100)));
    else writeFileSync(join(folderOf("cpu"), "cpu.shares"), String(CPU_SHARES));
}

/** Moves this process, and so the daemons that it starts, beside the node's pods: they freeze and share CPU as one. */
export function joinNode(node: string): void {
    for (const controller of ["cpu", "freezer"] as const) {
        const cgroup = join(folderOf(controller, node), "system");
        mkdirSync(cgroup, { recursive: true });
        writeFileSync(join(cgroup, "cgroup.procs"), String(process.pid));
    }
}

/** Waits for the last process of each cgroup to end, as the kernel removes only empty ones. */
export function removeCgroups(node?: string): Promise<void> {
    return waitFor("the cgroups to empty", 60, () => {
        for (const cgroup of hierarchies().flatMap((hierarchy) => tree(join(hierarchy, cgroupOf(node))))) {
            rmdirSync(cgroup);
        }
        return true;
    });
}

/** Finds the cgroup of a pod (`pod<uid>`) or of a container (its ID). */
export function findCgroup(name: string): string | undefined {
    return freezableCgroups().find((cgroup) => basename(cgroup) === name);
}

export function processesIn(cgroup: string): number[] {
    const lines = readFileSync(join(cgroup, "cgroup.procs"), "utf8").split("\n");
    return lines.filter((line) => line !== "").map(Number);
}

export function setFrozen(cgroup: string, frozen: boolean): void {
    if (isVersion2()) {
        writeFileSync(join(cgroup, "cgroup.freeze"), frozen ? "1" : "0");
    } else {
        writeFileSync(join(cgroup, "freezer.state"), frozen ? "FROZEN" : "THAWED");
    }
}

function isFrozen(cgroup: string): boolean {
    return isVersion2()
        ? readFileSync(join(cgroup, "cgroup.events"), "utf8").includes("frozen 1")
        : readFileSync(join(cgroup, "freezer.state"), "utf8").trim() === "FROZEN";
}

export function freeze(cgroup: string, what: string): Promise<void> {
    return waitFor(`${what} to freeze`, 30, () => {
        setFrozen(cgroup, true);
        return isFrozen(cgroup);
    });
}

/** Thaws all on a node, or with no node all in the sandbox. */
export function thawAll(node?: string): void {
    for (const cgroup of freezableCgroups(node)) {
        try {
            setFrozen(cgroup, false);
        } catch (error) {
            if (existsSync(cgroup)) {
                throw error;
            }
        }
    }
}
