import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Preparation } from "../cluster/engine";
import type { ClusterRecord } from "../cluster/record";
import type { Site } from "../cluster/site";
import { type MysqlDescription, paths } from "../description";
import { replaceFile } from "../files";
import type { Volume } from "../member/volume";
import { initializeOptions, type Placement, serverOptions, startupScript, startupScriptFile } from "./config";
import { readPasswords } from "./passwords";

/** The settings that the running mysqld has, and that it would start with again. */
export const appliedSettingsFile = join(paths.run, "settings.json");

/** Kept for the sidecar, which must be able to rejoin the group while the API server is away. */
export const replicationPasswordFile = join(paths.run, "replication-password");

/** Until mysqld has been seen to run, the directory may be half initialised, and holds nothing of the user's. */
export function holdsData(volume: Volume): boolean {
    return volume.marker()?.started === true && existsSync(volume.data);
}

export function placementOf(site: Site, record: ClusterRecord, volume: Volume, volumeId: string): Placement {
    // From the volume and not the ordinal: a replacement must not skip its predecessor's events as its own.
    const serverId = (parseInt(volumeId.slice(0, 8), 16) % 2 ** 31) + 1;
    return { namespace: site.namespace, member: site.pod, groupName: record.id, serverId, dataDirectory: volume.data };
}

export function writeServerOptions(
    place: Placement,
    description: MysqlDescription,
    settings: Record<string, string>,
): void {
    replaceFile(paths.mysqlConfig, serverOptions(place, description, settings));
    replaceFile(appliedSettingsFile, JSON.stringify(settings));
}

export async function prepareMysql({
    site,
    description,
    record,
    volume,
}: Preparation<MysqlDescription>): Promise<void> {
    const { replication } = await readPasswords(site, description);
    const empty = !holdsData(volume);
    if (empty) rmSync(volume.data, { recursive: true, force: true });
    replaceFile(paths.mysqlInitializeConfig, initializeOptions(volume.data, description.settings, empty));
    replaceFile(startupScriptFile, startupScript(replication));
    replaceFile(replicationPasswordFile, replication);
    writeServerOptions(
        placementOf(site, record, volume, volume.marker()?.volume ?? ""),
        description,
        description.settings,
    );
}
