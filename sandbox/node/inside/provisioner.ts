// Gives each claim a folder of the host as a `local` volume, and removes it when the volume is released.
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { state } from "../../paths";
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
}

export interface Volume {
    readonly metadata: Metadata;
    readonly spec: { readonly persistentVolumeReclaimPolicy: string };
    readonly status?: { readonly phase?: string };
}

// With one node there is no placement to wait for, and the scheduler would poll for the binding only once a second.
const DEFAULT_CLASS = {
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner: PROVISIONER,
    volumeBindingMode: "Immediate",
};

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

async function dispose(api: Api, { metadata }: Volume): Promise<void> {
    await rm(join(state.volumes, metadata.name), { recursive: true, force: true });
    await api.delete(`${VOLUMES}/${metadata.name}`);
}

export async function startProvisioner(api: Api): Promise<void> {
    await api.create(CLASSES, DEFAULT_CLASS);
    void api.watchForever<Claim>("/api/v1/persistentvolumeclaims", async (claim) => {
        if (needsVolume(claim)) {
            await provision(api, claim);
        }
    });
    void api.watchForever<Volume>(VOLUMES, async (volume) => {
        if (isDisposable(volume)) {
            await dispose(api, volume);
        }
    });
}
