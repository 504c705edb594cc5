// Gives each claim a volume of its class, and removes the volume when it is released.
import { bytesOf } from "../../../agent/contract/quantity";
import type { Api } from "./api";
import { classOf, DEFAULT_CLASS, STORAGE_CLASSES } from "./storage-classes";

const PROVISIONER = "sandbox.quorate.invalid/local";
const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
const SELECTED_NODE = "volume.kubernetes.io/selected-node";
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

/** Kubernetes sets the annotation once it has found no existing volume, and a node if the class waits for one. */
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
    const { storageClassName = "", accessModes, resources } = spec;
    const { reclaimPolicy } = JSON.parse(await api.get(`${CLASSES}/${storageClassName}`)) as Record<string, string>;
    const name = `pvc-${metadata.uid}`;
    const bytes = bytesOf(resources.requests.storage);
    await api.create(VOLUMES, {
        metadata: { name, annotations: { [PROVISIONED_BY]: PROVISIONER } },
        spec: {
            ...(await classOf(spec).create(name, bytes, metadata.annotations?.[SELECTED_NODE])),
            accessModes,
            capacity: { storage: resources.requests.storage },
            claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
            persistentVolumeReclaimPolicy: reclaimPolicy,
            storageClassName,
        },
    });
}

function needsGrowth({ spec, status }: Claim): boolean {
    const present = status?.capacity?.storage;
    return present !== undefined && bytesOf(present) < bytesOf(spec.resources.requests.storage);
}

async function grow(api: Api, { metadata, spec }: Claim): Promise<void> {
    const { volumeName = "", resources } = spec;
    const capacity = resources.requests;
    const storageClass = classOf(spec);
    if (storageClass.grow === undefined) return;
    await storageClass.grow(volumeName, bytesOf(capacity.storage));
    await api.patch(`${VOLUMES}/${volumeName}`, { spec: { capacity } });
    const claim = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${metadata.name}`;
    await api.patch(`${claim}/status`, { status: { capacity } });
}

async function dispose(api: Api, { metadata, spec }: Volume): Promise<void> {
    await classOf(spec).remove(metadata.name);
    await api.delete(`${VOLUMES}/${metadata.name}`);
}

export async function startProvisioner(api: Api): Promise<void> {
    for (const [name, storageClass] of Object.entries(STORAGE_CLASSES)) {
        const isDefault = String(name === DEFAULT_CLASS);
        await api.create(CLASSES, {
            metadata: { name, annotations: { "storageclass.kubernetes.io/is-default-class": isDefault } },
            provisioner: PROVISIONER,
            volumeBindingMode: storageClass.volumeBindingMode,
            allowVolumeExpansion: "grow" in storageClass,
        });
    }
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
