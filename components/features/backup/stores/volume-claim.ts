import { storeMountPath, type VolumeStoreSpec } from "../../../../agent/contract/stores/volume";
import * as kubernetes from "../../../lib/validation/kubernetes";
import { input } from "../../../lib/validation/rules";
import type { StoreKind } from "./store";

export const volumeClaimStore: StoreKind<string> = {
    rule: input(kubernetes.objectName),

    access(claimName) {
        const spec: VolumeStoreSpec = { volumeClaimName: claimName };
        return { spec, volumes: [{ name: "store", mountPath: storeMountPath, persistentVolumeClaim: { claimName } }] };
    },
};
