// The sandbox is one process tree in network, mount, PID and UTS namespaces of its own, which have no name and no link
// to the host. The workers' namespaces lie within these. When its first process ends the kernel ends all the others,
// and their mounts and links go with them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { cacheDirectory, state } from "../paths";
import { bundleProgram } from "../support/bundle";
import { requireProgram, run, SYSTEM_DIRECTORIES } from "../support/run";
import { waitFor } from "../support/wait";
import { goPrograms } from "../tools/go";
import { kubernetesPrograms, objectStoreModule } from "../tools/kubernetes";
import type { IpFamily } from "./addresses";
import { createCgroups, removeCgroups, thawAll } from "./cgroups";
import { resumeAllDisks } from "./disks";
import { childrenOf, identify, isRunning, type ProcessIdentity } from "./process-identity";

export interface SandboxRecord extends ProcessIdentity {
    /** Tells apart sandboxes that were started from different sources. */
    readonly version: string;
    readonly ipFamily: IpFamily;
}

export const SANDBOX_LOG = join(state.logs, "sandbox.log");

export function runningSandbox(): SandboxRecord | undefined {
    const text = existsSync(state.record) ? readFileSync(state.record, "utf8") : "";
    // A crash of the machine can leave the file empty.
    const record = text === "" ? undefined : (JSON.parse(text) as SandboxRecord);
    return record && isRunning(record) ? record : undefined;
}

export function requireSandbox(): SandboxRecord {
    const sandbox = runningSandbox();
    if (sandbox === undefined) {
        throw new Error("The sandbox is not running. Start it with: npm run sandbox -- up");
    }
    return sandbox;
}

async function loadBridgeFilter(): Promise<void> {
    // Without it, a reply from one pod to another skips the rules that implement Services.
    if (!existsSync("/proc/sys/net/bridge")) {
        await run(["modprobe", "br_netfilter"]);
    }
}

/** Starts the sandbox, which then sets itself up and outlives this process. */
export async function startSandbox(version: string, ipFamily: IpFamily): Promise<void> {
    const init = join(state.root, "init.cjs");
    await bundleProgram(join(__dirname, "inside", "init.ts"), init);
    await bundleProgram(join(__dirname, "inside", "worker-init.ts"), join(state.root, "worker-init.cjs"));
    await loadBridgeFilter();
    createCgroups();

    // A socket stays in the namespace where it was made, so the sandbox can answer on the host's loopback through this one.
    const apiListener = createServer().listen(0, "127.0.0.1");
    await once(apiListener, "listening");

    mkdirSync(state.logs, { recursive: true });
    const log = openSync(SANDBOX_LOG, "a");
    const namespaces = ["--net", "--mount", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc"];
    const child = spawn(requireProgram("unshare"), [...namespaces, "catatonit", "--", process.execPath, init], {
        cwd: state.root,
        detached: true,
        stdio: ["ignore", log, log, "ipc"],
        env: {
            PATH: [kubernetesPrograms, goPrograms(objectStoreModule), ...SYSTEM_DIRECTORIES].join(delimiter),
            HOME: state.root,
            // Fewer collections in Kubernetes' daemons leave more of the processor to the pods.
            GOGC: "300",
            XDG_CACHE_HOME: dirname(cacheDirectory),
            QUORATE_SANDBOX: process.env.QUORATE_SANDBOX,
            IP_FAMILY: ipFamily,
        },
    });
    try {
        await once(child, "spawn");
        const identity = child.pid === undefined ? undefined : identify(child.pid);
        if (identity === undefined) {
            throw new Error(`The sandbox stopped at once:\n${readFileSync(SANDBOX_LOG, "utf8")}`);
        }
        writeFileSync(
            `${state.record}.new`,
            JSON.stringify({ ...identity, version, ipFamily } satisfies SandboxRecord),
        );
        renameSync(`${state.record}.new`, state.record);
        // The sandbox exits unless it gets this message, so there is never one that is not on record.
        await promisify((done: (error: Error | null) => void) => child.send("start", apiListener, done))();
    } finally {
        apiListener.close();
        closeSync(log);
        child.unref();
        child.channel?.unref();
    }
}

/** Ends the sandbox if it runs, and removes its cgroups either way. */
export async function stopSandbox(): Promise<void> {
    const sandbox = runningSandbox();
    const processes = sandbox ? [sandbox, ...childrenOf(sandbox)] : [];
    if (sandbox) {
        process.kill(sandbox.pid, "SIGKILL");
    }
    // A process cannot die in a write that hangs.
    await resumeAllDisks();
    await waitFor("the sandbox to stop", 60, () => {
        // Under cgroup v1 a frozen process cannot even die.
        thawAll();
        return !processes.some(isRunning);
    });
    await removeCgroups();
}
