// The node is one process tree in network, mount, PID and UTS namespaces of its own, which have no name and no link to
// the host. When its first process ends the kernel ends all the others, and their mounts and links go with them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { state } from "../paths";
import { bundleProgram } from "../support/bundle";
import { requireProgram, run, SYSTEM_DIRECTORIES } from "../support/run";
import { waitFor } from "../support/wait";
import { kubernetesPrograms } from "../tools/kubernetes";
import { createCgroups, removeCgroups, thawAll } from "./cgroups";
import { childrenOf, identify, isRunning, type ProcessIdentity } from "./process-identity";

export interface NodeRecord extends ProcessIdentity {
    /** Tells apart nodes that were started from different sources. */
    readonly version: string;
}

export const NODE_LOG = join(state.logs, "node.log");

export function runningNode(): NodeRecord | undefined {
    const text = existsSync(state.nodeRecord) ? readFileSync(state.nodeRecord, "utf8") : "";
    // A crash of the machine can leave the file empty.
    const record = text === "" ? undefined : (JSON.parse(text) as NodeRecord);
    return record && isRunning(record) ? record : undefined;
}

export function requireNode(): NodeRecord {
    const node = runningNode();
    if (node === undefined) {
        throw new Error("The sandbox is not running. Start it with: npm run sandbox -- up");
    }
    return node;
}

async function loadBridgeFilter(): Promise<void> {
    // Without it, a reply from one pod to another skips the rules that implement Services.
    if (!existsSync("/proc/sys/net/bridge")) {
        await run(["modprobe", "br_netfilter"]);
    }
}

/** Starts the node, which then sets itself up and outlives this process. */
export async function startNode(version: string): Promise<void> {
    const init = join(state.root, "init.cjs");
    await bundleProgram(join(__dirname, "inside", "init.ts"), init);
    await loadBridgeFilter();
    createCgroups();

    // A socket stays in the namespace where it was made, so the node can answer on the host's loopback through this one.
    const apiListener = createServer().listen(0, "127.0.0.1");
    await once(apiListener, "listening");

    mkdirSync(state.logs, { recursive: true });
    const log = openSync(NODE_LOG, "a");
    const namespaces = ["--net", "--mount", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc"];
    const child = spawn(requireProgram("unshare"), [...namespaces, "catatonit", "--", process.execPath, init], {
        cwd: state.root,
        detached: true,
        stdio: ["ignore", log, log, "ipc"],
        env: {
            PATH: [kubernetesPrograms, ...SYSTEM_DIRECTORIES].join(delimiter),
            HOME: state.root,
            XDG_CACHE_HOME: dirname(dirname(state.root)),
        },
    });
    try {
        await once(child, "spawn");
        const identity = child.pid === undefined ? undefined : identify(child.pid);
        if (identity === undefined) {
            throw new Error(`The node stopped at once:\n${readFileSync(NODE_LOG, "utf8")}`);
        }
        writeFileSync(`${state.nodeRecord}.new`, JSON.stringify({ ...identity, version } satisfies NodeRecord));
        renameSync(`${state.nodeRecord}.new`, state.nodeRecord);
        // The node exits unless it gets this message, so there is never a node that is not on record.
        await promisify((done: (error: Error | null) => void) => child.send("start", apiListener, done))();
    } finally {
        apiListener.close();
        closeSync(log);
        child.unref();
        child.channel?.unref();
    }
}

/** Ends the node if it runs, and removes the cgroups of its pods either way. */
export async function stopNode(): Promise<void> {
    const node = runningNode();
    const processes = node ? [node, ...childrenOf(node)] : [];
    if (node) {
        process.kill(node.pid, "SIGKILL");
    }
    await waitFor("the node to stop", 60, () => {
        // Under cgroup v1 a frozen process cannot even die.
        thawAll();
        return !processes.some(isRunning);
    });
    await removeCgroups();
}
