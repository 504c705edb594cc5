import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runFolderOf, state, varLibOf } from "../../paths";
import { run } from "../../support/run";
import { CONTROL_PLANE } from "../addresses";
import { joinNode } from "../cgroups";

/** The kubelet would set these for the whole machine. Shown files that hold what it wants, it leaves them alone. */
const KUBELET_SYSCTLS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
};

async function bind(folder: string, target: string): Promise<void> {
    mkdirSync(folder, { recursive: true });
    await run(["mount", "--bind", folder, target]);
}

async function setUpNode(name: string): Promise<void> {
    process.umask(0o022);
    joinNode(name);
    writeFileSync("/proc/sys/kernel/hostname", name);
    // `unshare` has stopped mounts from spreading outwards. They must spread inwards, to workers and to containers.
    await run(["mount", "--make-rshared", "/"]);
    await bind(varLibOf(name), "/var/lib");
    await bind(join(state.logs, name), "/var/log");
}

export async function setUpControlPlane(): Promise<void> {
    await run(["mount", "--types", "tmpfs", "tmpfs", "/run"]);
    await setUpNode(CONTROL_PLANE);
}

export async function setUpWorker(worker: string): Promise<void> {
    await bind(runFolderOf(worker), "/run");
    await setUpNode(worker);
    for (const [name, value] of Object.entries(KUBELET_SYSCTLS)) {
        const file = join("/run", basename(name));
        writeFileSync(file, `${value}\n`);
        await run(["mount", "--bind", file, join("/proc/sys", name)]);
    }
}
