// Gives each claim a folder of the host as a `local` volume, and removes it when the volume is released.
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { bytesOf } from "../../../agent/description";
import { state } from "../../paths";
import { run } from "../../support/run";
import { NODE_NAME } from "../addresses";
import type { Api } from "./api";

const PROVISIONER = "sandbox.quorate.invalid/local";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const CLASSES = "/apis/storage.k8s.io/v1/storageclasses";
const VOLUMES = "/api/v1/persistentvolumes";

interface Metadata {
    readonly name: string;
    readonly namespace?: string;
    readonly uid: string;
    readonly annotations?: Readonly<Record<string, string>>;
    readonly deletionTimestamp?: string;
}

export interface Claim {
    readonly metadata: Metadata;
    readonly spec: {
        readonly accessModes: readonly string[];
        readonly resources: { readonly requests: { readonly storage: string } };
        readonly storageClassName?: string;
        readonly volumeName?: string;
    };
    readonly status?: { readonly capacity?: { readonly storage: string } };
}

export interface Volume {
    readonly metadata: Metadata;
    readonly spec: { readonly persistentVolumeReclaimPolicy: string; readonly storageClassName?: string };
    readonly status?: { readonly phase?: string };
}

// With one node there is no placement to wait for, and the scheduler would poll for the binding only once a second.
const DEFAULT_CLASS = {
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: PROVISIONER,
    volumeBindingMode: "Immediate",
};

/** Its volumes are file systems in memory, which really fill and really grow. Only the node sees their content. */
const SIZED_CLASS = { ...DEFAULT_CLASS, metadata: { name: "sized" }, allowVolumeExpansion: true };

/** Kubernetes sets the annotation once it has found no existing volume for the claim. */
export function needsVolume({ metadata, spec }: Claim): boolean {
    const provisioner = metadata.annotations?.["volume.kubernetes.io/storage-provisioner"];
    return provisioner === PROVISIONER && !spec.volumeName && !metadata.deletionTimestamp;
}

export function isDisposable({ metadata, spec, status }: Volume): boolean {
    return (
        metadata.annotations?.[PROVISIONED_BY] === PROVISIONER &&
        status?.phase === "Released" &&
        spec.persistentVolumeReclaimPolicy === "Delete"
    );
}

async function provision(api: Api, { metadata, spec }: Claim): Promise<void> {
    const { reclaimPolicy } = JSON.parse(await api.get(`${CLASSES}/${spec.storageClassName}`)) as Record<
        string,
        string
    >;
    const name = `pvc-${metadata.uid}`;
    const path = join(state.volumes, name);
    // Like a new ext4 disk: not empty, and writable only through `fsGroup`.
    await mkdir(path, { recursive: true, mode: 0o755 });
    if (spec.storageClassName === SIZED_CLASS.metadata.name && (await readdir(path)).length === 0) {
        await run([
            "mount",
            "-t",
            "tmpfs",
            "-o",
            `mode=755,size=${bytesOf(spec.resources.requests.storage)}`,
            "sized",
            path,
        ]);
    }
    await mkdir(join(path, "lost+found"), { recursive: true, mode: 0o700 });
    const onThisNode = { key: "kubernetes.io/hostname", operator: "In", values: [NODE_NAME] };
    await api.create(VOLUMES, {
        metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
        spec: {
            accessModes: spec.accessModes,
            capacity: { storage: spec.resources.requests.storage },
            claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
            local: { path },
            nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onThisNode] }] } },
            persistentVolumeReclaimPolicy: reclaimPolicy,
            storageClassName: spec.storageClassName,
        },
    });
}

function needsGrowth({ spec, status }: Claim): boolean {
    const present = status?.capacity?.storage;
    const sized = spec.storageClassName === SIZED_CLASS.metadata.name;
    return sized && present !== undefined && bytesOf(present) < bytesOf(spec.resources.requests.storage);
}

async function grow(api: Api, { metadata, spec }: Claim): Promise<void> {
    const { volumeName = "", resources } = spec;
    const capacity = resources.requests;
    await run(["mount", "-o", `remount,size=${bytesOf(capacity.storage)}`, join(state.volumes, volumeName)]);
    await api.patch(`${VOLUMES}/${volumeName}`, { spec: { capacity } });
    const claim = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}`;
    await api.patch(`${claim}/status`, { status: { capacity } });
}

async function dispose(api: Api, { metadata, spec }: Volume): Promise<void> {
    if (spec.storageClassName === SIZED_CLASS.metadata.name) {
        // It is unmounted already if an earlier attempt got that far.
        await run(["umount", "--lazy", join(state.volumes, metadata.name)]).catch(() => undefined);
    }
    await rm(join(state.volumes, metadata.name), { recursive: true, force: true });
    await api.delete(`${VOLUMES}/${metadata.name}`);
}

export async function startProvisioner(api: Api): Promise<void> {
    await api.create(CLASSES, DEFAULT_CLASS);
    await api.create(CLASSES, SIZED_CLASS);
    void api.watchForever<Claim>("/api/v1/persistentvolumeclaims", async (claim) => {
        if (needsVolume(claim)) {
            await provision(api, claim);
        } else if (needsGrowth(claim)) {
            await grow(api, claim);
        }
    });
    void api.watchForever<Volume>(VOLUMES, async (volume) => {
        if (isDisposable(volume)) {
            await dispose(api, volume);
        }
    });
}
