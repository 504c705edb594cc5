// Ways for tests to break things, from outside the pods and without their help.
import { readdirSync, rmSync, statfsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { findCgroup, isFrozen, processesIn, setFrozen, thawAll } from "./node/cgroups";
import { orderNode } from "./node/control";
import { inNodeNetwork, onNode } from "./node/network";
import { state } from "./paths";
import { requireProgram, run } from "./support/run";
import { waitFor } from "./support/wait";

const CUT_TABLE_PREFIX = "cut_";
const TMPFS = 0x01021994;

/** A pod as it was when looked up. Faults can be set and lifted with it while the API server is down. */
export interface Pod {
    readonly name: string;
    readonly uid: string;
    readonly address: string;
    /** By container name. A restarted container has a new ID, so look the pod up again. */
    readonly containerIds: Readonly<Record<string, string>>;
}

export interface CutOptions {
    /** Leave the pod its way to the API server and to DNS. */
    readonly keepControlPlane?: boolean;
    /** Cut it off from these pods only, and from nothing else. */
    readonly from?: readonly Pod[];
}

interface ContainerStatus {
    readonly name: string;
    readonly containerID?: string;
}

interface PodObject {
    readonly metadata: { readonly uid: string };
    readonly status: {
        readonly podIP?: string;
        readonly containerStatuses?: readonly ContainerStatus[];
        readonly initContainerStatuses?: readonly ContainerStatus[];
    };
}

async function getObject<T>(...args: string[]): Promise<T> {
    const kubectl = [join(state.bin, "kubectl"), "--kubeconfig", state.kubeconfig, "--cache-dir", state.config];
    return JSON.parse(await run([...kubectl, "get", ...args, "--output", "json"])) as T;
}

export async function findPod(namespace: string, name: string): Promise<Pod> {
    const { metadata, status } = await getObject<PodObject>("pod", name, "--namespace", namespace);
    if (status.podIP === undefined) {
        throw new Error(`The pod ${namespace}/${name} has not started.`);
    }
    const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
    const ids = containers.map(({ name, containerID = "" }) => [name, containerID.replace(/^.*\//, "")] as const);
    return { name, uid: metadata.uid, address: status.podIP, containerIds: Object.fromEntries(ids) };
}

/** The host's folder behind a PersistentVolume. */
async function volumeDirectory(volume: string): Promise<string> {
    const { spec } = await getObject<{ spec: { local?: { path: string } } }>("persistentvolume", volume);
    if (spec.local === undefined) {
        throw new Error(`The volume ${volume} is not a local one.`);
    }
    return spec.local.path;
}

/** The host's folder behind a PersistentVolumeClaim. */
export async function claimDirectory(namespace: string, claim: string): Promise<string> {
    const { spec } = await getObject<{ spec: { volumeName?: string } }>("pvc", claim, "--namespace", namespace);
    if (spec.volumeName === undefined) {
        throw new Error(`The claim ${namespace}/${claim} is not bound.`);
    }
    return volumeDirectory(spec.volumeName);
}

/** Takes all the free space of a claim of the class `sized`, until the result is called. */
export async function fillVolume(namespace: string, claim: string): Promise<() => Promise<void>> {
    const directory = onNode(await claimDirectory(namespace, claim));
    const { type, bavail, bsize } = statfsSync(directory);
    if (type !== TMPFS) throw new Error(`The claim ${namespace}/${claim} is on the host's own disk.`);
    const filler = join(directory, "filler");
    // Most of it at once, and then whatever the server has left of the rest.
    await run(["fallocate", "--length", String(Math.max(1, bavail * bsize - 2 ** 25)), filler]);
    await run(["dd", "if=/dev/zero", `of=${filler}`, "bs=4096", "count=20000", "oflag=append", "conv=notrunc"]).catch(
        () => undefined,
    );
    return () => rm(filler, { force: true });
}

/** Deletes every file of a pod's claim and kills its server, but leaves the pod and the claim. */
export async function emptyVolume(namespace: string, name: string, claim: string, server: string): Promise<void> {
    const [directory, pod] = [onNode(await claimDirectory(namespace, claim)), await findPod(namespace, name)];
    await freezePod(pod);
    try {
        for (const entry of readdirSync(directory)) rmSync(join(directory, entry), { recursive: true });
        killContainer(pod, server);
    } finally {
        thawPod(pod);
    }
}

/** The host's PIDs of a container's processes, lowest first. */
export function containerPids(pod: Pod, container: string): number[] {
    const cgroup = findCgroup(pod.containerIds[container] ?? "");
    if (cgroup === undefined) {
        throw new Error(`The pod ${pod.name} has no running container ${container}.`);
    }
    return processesIn(cgroup).sort((a, b) => a - b);
}

export function killContainer(pod: Pod, container: string): void {
    for (const pid of containerPids(pod, container)) process.kill(pid, "SIGKILL");
}

/** Stops every process of a pod, like a hung machine whose kernel still acknowledges packets. */
export async function freezePod(pod: Pod): Promise<void> {
    const cgroup = findCgroup(`pod${pod.uid}`);
    if (cgroup === undefined) {
        throw new Error(`The pod ${pod.name} is not running.`);
    }
    await waitFor(`the pod ${pod.name} to freeze`, 30, () => {
        setFrozen(cgroup, true);
        return isFrozen(cgroup);
    });
}

/** Does nothing to a pod that is gone. */
export function thawPod(pod: Pod): void {
    const cgroup = findCgroup(`pod${pod.uid}`);
    if (cgroup !== undefined) {
        setFrozen(cgroup, false);
    }
}

function nft(script: string): Promise<string> {
    return run(inNodeNetwork([requireProgram("nft"), "--file", "-"]), { input: `${script}\n` });
}

function cutTable(pod: Pod): string {
    return CUT_TABLE_PREFIX + pod.uid.replaceAll("-", "");
}

/** Adding the table first makes this succeed whether or not it exists. */
function dropTable(table: string): string {
    return `add table ip ${table}\ndelete table ip ${table}`;
}

/**
 * Silently drops a pod's packets, on open connections too. As when a real node is cut off, the kubelet's probes still
 * get through, and so do programs under `inNodeNetwork`. A second cut of the same pod replaces the first.
 */
export async function cutNetwork(pod: Pod, { keepControlPlane, from }: CutOptions = {}): Promise<void> {
    const others = from ? `{ ${from.map((other) => other.address).join(", ")} }` : "0.0.0.0/0";
    const toNode = keepControlPlane || from ? "" : `ip saddr ${pod.address} ct direction original drop`;
    await nft(`${dropTable(cutTable(pod))}
        table ip ${cutTable(pod)} {
            chain between_pods {
                type filter hook forward priority -10
                ip saddr ${pod.address} ip daddr ${others} drop
                ip daddr ${pod.address} ip saddr ${others} drop
            }
            chain to_node {
                type filter hook input priority -10
                ${toNode}
            }
        }`);
}

export async function restoreNetwork(pod: Pod): Promise<void> {
    await nft(dropTable(cutTable(pod)));
}

/** Kills the API server and keeps it down. Pods, Services and DNS carry on with what they know. */
export function stopApiServer(): Promise<void> {
    return orderNode("stop-api-server");
}

/** Returns once the API server is ready. */
export function startApiServer(): Promise<void> {
    return orderNode("start-api-server");
}

/** Lifts every fault in the cluster, whoever set it. */
export async function liftAllFaults(): Promise<void> {
    thawAll();
    const tables = (await nft("list tables ip")).match(new RegExp(`\\b${CUT_TABLE_PREFIX}\\w+`, "g")) ?? [];
    await nft(tables.map(dropTable).join("\n"));
    await startApiServer();
}
