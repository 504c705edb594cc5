// The pods that use a backup store.
import type * as k8s from "@pulumi/kubernetes";
import { posix } from "node:path";
import { paths, toolbox } from "../../agent/description";
import { agentContainer, agentProgram, restrictedPod, smallHeap } from "../cluster/agent";
import type { Blueprint, Container, Outline } from "../cluster/blueprint";
import { jobPod } from "../cluster/job";
import type { StoreValues } from "./plans";

type Volume = k8s.types.input.core.v1.Volume;
type Mounted = Volume & { mountPath: string };

/** The same for both engines, so that their clusters can share a claim. */
const storeGroup = 65_532;
const storeLabel = "quorate/store";

export interface StoreWork {
    account: string;
    store: StoreValues;
    container: Container;
    /** Whether it holds a copy of the data, and whether it runs the server's own programs. */
    scratch?: boolean;
    serverTools?: boolean;
}

function scratchVolume({ settings }: Blueprint, { scratchClassName }: StoreValues): Omit<Volume, "name"> {
    if (!scratchClassName) return { emptyDir: {} };
    const storage = `${Math.ceil((2 * settings.storage.bytes) / 2 ** 30)}Gi`;
    const spec = {
        accessModes: ["ReadWriteOnce"],
        storageClassName: scratchClassName,
        resources: { requests: { storage } },
    };
    return { ephemeral: { volumeClaimTemplate: { spec } } };
}

export function storePod(
    { name: cluster, engine }: Outline,
    blueprint: Blueprint,
    work: StoreWork,
): ReturnType<typeof jobPod> {
    const { settings } = blueprint;
    const { store, serverTools, scratch } = work;
    const { volumeClaimName: claimName } = store;
    const tools = { name: "quorate-node", mountPath: toolbox.directory };
    const mounted: Mounted[] = [
        ...(claimName ? [{ name: "store", mountPath: paths.store, persistentVolumeClaim: { claimName } }] : []),
        ...(scratch ? [{ name: "scratch", mountPath: paths.scratch, ...scratchVolume(blueprint, store) }] : []),
        ...(serverTools
            ? [tools, { name: "socket", mountPath: posix.dirname(paths.mysqlSocket) }].map((mount) => ({
                  ...mount,
                  emptyDir: {},
              }))
            : []),
    ];
    const own = work.container.command as string[];
    const node = serverTools ? [toolbox.loader, "--library-path", toolbox.directory, toolbox.node] : ["node"];
    // A pod that runs mysqld would hardly get a turn on a busy node with the smaller share.
    const requests =
        serverTools && engine === "mysql" ? { cpu: "100m", memory: "768Mi" } : { cpu: "10m", memory: "128Mi" };
    const container: Container = {
        ...work.container,
        ...(serverTools && { image: settings.image }),
        // With the optimising compilers, and with no limit, as the server's programs run here too.
        command: [...node, smallHeap, ...own.slice(own.indexOf(agentProgram))],
        resources: { requests },
        volumeMounts: [
            ...(work.container.volumeMounts as k8s.types.input.core.v1.VolumeMount[]),
            ...mounted.map(({ name, mountPath }) => ({ name, mountPath })),
        ],
    };
    const { metadata, spec } = jobPod(cluster, engine, settings, container);
    // A claim that only one node can mount at a time is shared by keeping its pods together.
    const together = {
        labelSelector: { matchLabels: { [storeLabel]: cluster } },
        topologyKey: "kubernetes.io/hostname",
    };
    return {
        metadata: { ...metadata, labels: { ...metadata.labels, [storeLabel]: cluster } },
        spec: {
            ...spec,
            serviceAccountName: work.account,
            securityContext: {
                ...restrictedPod(blueprint.userId),
                fsGroup: storeGroup,
                fsGroupChangePolicy: "OnRootMismatch",
            },
            affinity: claimName
                ? {
                      podAffinity: {
                          preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: together }],
                      },
                  }
                : undefined,
            initContainers: serverTools
                ? [agentContainer("toolbox", { cluster, registry: settings.registry }, ["install-toolbox"], [tools])]
                : undefined,
            volumes: [...spec.volumes, ...mounted.map((volume) => ({ ...volume, mountPath: undefined }))],
        },
    };
}
