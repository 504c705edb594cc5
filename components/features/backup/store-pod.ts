// A pod that uses a backup store: to take a backup, to ship logs or to restore.
import type * as k8s from "@pulumi/kubernetes";
import { type JobCommand, sdkVariable } from "../../../agent/contract/commands";
import { toolbox } from "../../../agent/contract/paths";
import type { Engine, Resources } from "../../model/engine";
import type { Container, EnvVar, VolumeMount } from "../../model/kubernetes";
import type { ClusterLayout } from "../../model/layout";
import type { Settings } from "../../model/settings";
import { agentConfigMapName } from "../../pods/agent-code";
import { agentContainer, agentProgram, agentResourcesOf, smallHeap } from "../../pods/agent-container";
import { type AgentPod, jobPod } from "../../pods/agent-pod";
import { holdsItsNode } from "../../pods/annotations";
import { passwdMounts, restrictedPod } from "../../pods/security";
import { storeResources } from "./resources";
import { type Scratch, scratchOf } from "./scratch";
import { sdksOf, storeAccess, type StoreValues } from "./stores/registry";
import type { MountedVolume } from "./stores/store";

/** The same for every engine, so that their clusters can share a claim. */
const storeGroup = 65_532;
const storeLabel = "quorate/store";

/** V8 counts a stream's buffers towards its heap's limit, and with a low one spends half its time on full collections. */
const roomForBuffers = "--initial-old-space-size=64";

const toolboxMount = { name: "quorate-node", mountPath: toolbox.directory };
const sdkMount = { name: "quorate-sdk", mountPath: "/opt/quorate-sdk" };

export interface StoreTask {
    serviceAccount: string;
    store: StoreValues & { resources?: Resources };
    container: Container;
    /** Whether the pod needs room for a copy of the data. */
    scratch?: boolean;
    /** Whether the pod runs the server's own programs, and so needs the server's image. */
    serverTools?: boolean;
    /** The container's, where they are not the store's `resources` or their default. */
    resources?: Resources;
}

/** The container's resources, and its scratch space if it has any. */
function needsOf(
    engine: Engine,
    settings: Settings,
    { store, scratch, serverTools, resources }: Pick<StoreTask, "store" | "scratch" | "serverTools" | "resources">,
): Pick<Scratch, "resources"> & Partial<Scratch> {
    const usual = storeResources(engine, settings, store, serverTools);
    const needs = scratch ? scratchOf(settings, store.scratchClassName, usual) : { resources: usual };
    return { ...needs, resources: resources ?? needs.resources };
}

function volumesOf({ name: cluster, engine }: ClusterLayout, settings: Settings, task: StoreTask): MountedVolume[] {
    const { store, serverTools } = task;
    const { volume: scratch } = needsOf(engine, settings, task);
    const forTools = serverTools ? [toolboxMount, ...engine.backup.serverToolsMounts] : [];
    return [
        ...storeAccess(store).volumes,
        ...sdksOf(store).map((sdk) => ({ ...sdkMount, configMap: { name: agentConfigMapName(cluster, sdk) } })),
        ...(scratch ? [scratch] : []),
        ...forTools.map((mount) => ({ ...mount, emptyDir: {} })),
    ];
}

function containerOf(engine: Engine, settings: Settings, task: StoreTask, volumes: MountedVolume[]): Container {
    const { container, serverTools } = task;
    const { resources, env = [] } = needsOf(engine, settings, task);
    const command = container.command as string[];
    const node = serverTools ? [toolbox.loader, "--library-path", toolbox.directory, toolbox.node] : ["node"];
    return {
        ...container,
        ...(serverTools && { image: settings.image }),
        // Moving data needs V8's optimising compilers, so the options that turn them off are dropped.
        command: [
            ...node,
            smallHeap,
            ...(task.scratch ? [roomForBuffers] : []),
            ...command.slice(command.indexOf(agentProgram)),
        ],
        env: [
            ...(container.env as EnvVar[]),
            ...sdksOf(task.store).map(() => ({ name: sdkVariable, value: sdkMount.mountPath })),
            ...env,
        ],
        resources,
        volumeMounts: [
            ...(container.volumeMounts as VolumeMount[]),
            ...volumes.map(({ name, mountPath }) => ({ name, mountPath })),
            ...(serverTools ? passwdMounts(engine, settings, toolboxMount.name) : []),
        ],
    };
}

/** Pods can share a claim that only one node may mount at a time if they run on the same node. */
function sameNode(cluster: string): k8s.types.input.core.v1.Affinity {
    const podAffinityTerm = {
        labelSelector: { matchLabels: { [storeLabel]: cluster } },
        topologyKey: "kubernetes.io/hostname",
    };
    return { podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] } };
}

export function storePod(layout: ClusterLayout, settings: Settings, task: StoreTask): AgentPod {
    const { name: cluster, engine } = layout;
    const volumes = volumesOf(layout, settings, task);
    const { metadata, spec } = jobPod(cluster, engine, settings, containerOf(engine, settings, task, volumes));
    const mountsClaim = volumes.some((volume) => volume.persistentVolumeClaim !== undefined);
    const owner = { cluster, registry: settings.registry };
    const installer = agentContainer("toolbox", owner, ["install-toolbox" satisfies JobCommand], [toolboxMount]);
    return {
        metadata: {
            labels: { ...metadata.labels, ...storeAccess(task.store).podLabels, [storeLabel]: cluster },
            annotations: { ...(task.scratch && holdsItsNode), ...metadata.annotations },
        },
        spec: {
            ...spec,
            serviceAccountName: task.serviceAccount,
            securityContext: restrictedPod(settings, engine.pod.userId, storeGroup),
            affinity: mountsClaim ? { ...spec.affinity, ...sameNode(cluster) } : spec.affinity,
            initContainers: task.serverTools ? [{ ...installer, resources: agentResourcesOf(settings) }] : undefined,
            volumes: [...spec.volumes, ...volumes.map((volume) => ({ ...volume, mountPath: undefined }))],
        },
    };
}
