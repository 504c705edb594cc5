import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sandboxName } from "../paths";
import { messageOf, waitFor } from "../support/wait";

const CGROUP_MOUNT = "/sys/fs/cgroup";

/** Every pod is below this, apart from the pods of any other kubelet on the machine. */
export const CGROUP_ROOT = `/${sandboxName}`;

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

function roots(): string[] {
    const hierarchies = isVersion2() ? [CGROUP_MOUNT] : subfolders(CGROUP_MOUNT);
    return hierarchies
        .filter((hierarchy) => existsSync(join(hierarchy, "cgroup.procs")))
        .map((hierarchy) => join(hierarchy, CGROUP_ROOT));
}

function freezableCgroups(): string[] {
    return tree(join(CGROUP_MOUNT, isVersion2() ? "" : "freezer", CGROUP_ROOT));
}

function delegateControllers(): void {
    const controllers = readFileSync(join(CGROUP_MOUNT, "cgroup.controllers"), "utf8").trim().split(" ");
    const needed = controllers.filter((name) => ["cpu", "cpuset", "hugetlb", "io", "memory", "pids"].includes(name));
    try {
        writeFileSync(join(CGROUP_MOUNT, "cgroup.subtree_control"), needed.map((name) => `+${name}`).join(" "));
    } catch (error) {
        throw new Error(
            `Cannot enable controllers in ${CGROUP_MOUNT} (${messageOf(error)}). ` +
                "In a container, the sandbox needs privileges and the host's cgroup namespace.",
        );
    }
}

export function createCgroups(): void {
    if (isVersion2()) {
        delegateControllers();
    }
    for (const root of roots()) {
        mkdirSync(root, { recursive: true });
    }
}

/** Waits for the last process of each cgroup to end, as the kernel removes only empty ones. */
export function removeCgroups(): Promise<void> {
    return waitFor("the pods' cgroups to empty", 60, () => {
        for (const cgroup of roots().flatMap(tree)) {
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

export function isFrozen(cgroup: string): boolean {
    return isVersion2()
        ? readFileSync(join(cgroup, "cgroup.events"), "utf8").includes("frozen 1")
        : readFileSync(join(cgroup, "freezer.state"), "utf8").trim() === "FROZEN";
}

export function thawAll(): void {
    for (const cgroup of freezableCgroups()) {
        try {
            setFrozen(cgroup, false);
        } catch (error) {
            if (existsSync(cgroup)) {
                throw error;
            }
        }
    }
}
