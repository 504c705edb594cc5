// A pod's room for a copy of the data.
import { scratchLimitVariable } from "../../../agent/contract/backup";
import { paths } from "../../../agent/contract/paths";
import { bytesOf } from "../../../agent/contract/quantity";
import type { Resources } from "../../model/engine";
import type { EnvVar } from "../../model/kubernetes";
import type { Settings } from "../../model/settings";
import type { MountedVolume } from "./stores/store";

const gibibyte = 2 ** 30;
const resource = "ephemeral-storage";

/**
 * The data's size is not known here, and a large volume may hold little. So no more is requested than a cloud's
 * smallest node has, and the agent compares the rest with the node's free space before it copies.
 */
const mostRequestedBytes = 8 * gibibyte;

const inGibibytes = (bytes: number): string => `${Math.ceil(bytes / gibibyte)}Gi`;

export interface Scratch {
    volume: MountedVolume;
    env: EnvVar[];
    /** The container's resources, with what the scratch space needs. */
    resources: Resources;
}

export function scratchOf({ storage }: Settings, className: string | undefined, resources: Resources): Scratch {
    const mount = { name: "scratch", mountPath: paths.scratch };
    if (className) {
        const spec = {
            accessModes: ["ReadWriteOnce"],
            storageClassName: className,
            resources: { requests: { storage: inGibibytes(2 * storage.bytes) } },
        };
        return { volume: { ...mount, ephemeral: { volumeClaimTemplate: { spec } } }, env: [], resources };
    }
    const { requests = {}, limits = {} } = resources;
    // The further gibibyte is for an empty server's own files, and a batch of logs.
    const sizeLimit = inGibibytes(2 * storage.bytes + gibibyte);
    const limitBytes = Math.min(bytesOf(sizeLimit), bytesOf(limits[resource] ?? sizeLimit));
    const request = inGibibytes(Math.min(storage.bytes, mostRequestedBytes));
    // A LimitRange would otherwise give a limit that may be below the request. This one leaves room for the toolbox.
    const limit = inGibibytes(limitBytes + gibibyte);
    const own = { requests: { ...requests, [resource]: request }, limits: { ...limits, [resource]: limit } };
    return {
        volume: { ...mount, emptyDir: { sizeLimit } },
        env: [{ name: scratchLimitVariable, value: String(limitBytes) }],
        resources: resource in requests || resource in limits ? resources : own,
    };
}
