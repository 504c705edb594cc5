import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runFolderOf, state } from "../../paths";
import { waitFor } from "../../support/wait";
import { createCgroups, removeCgroups, thawAll } from "../cgroups";
import { type Order, ORDERS_SOCKET, sendOrder } from "../orders";
import { plugIn, unplug } from "./links";

/** A worker as the control plane sees it: a process tree in namespaces of its own, with a link and a power switch. */
export class WorkerMachine {
    private firstProcess?: ChildProcess;

    constructor(readonly name: string) {}

    /** Does nothing to a worker that is on. Only its /var/lib and its logs are left from an earlier start. */
    async powerOn(): Promise<void> {
        if (this.firstProcess) return;
        await this.powerOff();
        await removeCgroups(this.name);
        createCgroups(this.name);
        mkdirSync(runFolderOf(this.name), { recursive: true });
        await plugIn(this.name);
        // As a slave, it sees the `sized` volumes that the control plane mounts later.
        const mounts = ["--mount", "--propagation", "slave", "--mount-proc"];
        const unshare = ["unshare", ...mounts, "--pid", "--uts", "--ipc", "--fork", "--kill-child"];
        const init = ["catatonit", "--", process.execPath, join(state.root, "worker-init.cjs"), this.name];
        this.firstProcess = spawn("nsenter", [`--net=/run/netns/${this.name}`, ...unshare, ...init], {
            stdio: ["ignore", "inherit", "inherit"],
        }).on("exit", () => (this.firstProcess = undefined));
    }

    async powerOff(): Promise<void> {
        // The link goes first, or the dying processes would close their connections, which no dead machine does.
        await unplug(this.name);
        if (this.firstProcess) {
            this.firstProcess.kill("SIGKILL");
            await once(this.firstProcess, "exit");
        }
        // Under cgroup v1 a frozen process cannot even die.
        thawAll(this.name);
        rmSync(runFolderOf(this.name), { recursive: true, force: true, maxRetries: 10 });
    }

    async order(order: Order): Promise<void> {
        if (!this.firstProcess) throw new Error(`${this.name} is powered off.`);
        let failure: string | undefined;
        await waitFor(`${this.name} to answer`, 20, async () => {
            failure = await sendOrder(join(runFolderOf(this.name), ORDERS_SOCKET), order);
            return true;
        });
        if (failure !== undefined) throw new Error(failure);
    }
}
