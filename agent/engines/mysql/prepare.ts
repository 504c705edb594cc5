import { join } from "node:path";
import { mysqlPaths, type MysqlSpec } from "../../contract/mysql";
import { paths } from "../../contract/paths";
import type { Preparation } from "../../core/engine";
import type { PodContext } from "../../core/pod-context";
import type { Disk } from "../../core/ports/disk";
import type { ClusterRecord } from "../../core/record";
import type { Volume } from "../../core/volume";
import { writeAdminLogin } from "./admin-login";
import { initializeOptions, type ServerIdentity, serverOptions, startupScript, startupScriptFile } from "./config";
import { readPasswords } from "./passwords";

/** The settings that the running mysqld has, and that it would start with again. */
export const appliedSettingsFile = join(paths.run, "settings.json");

/** The sidecar reads the password from this file, so that it can rejoin the group while the API server is away. */
export const replicationPasswordFile = join(paths.run, "replication-password");

/** Until mysqld has been seen to run, the directory may be half initialised, and holds nothing of the user's. */
export function holdsData(volume: Volume): boolean {
    return volume.marker()?.started === true && volume.disk.exists(volume.data);
}

export function serverIdentityOf(
    context: PodContext,
    record: ClusterRecord,
    volume: Volume,
    volumeId: string,
): ServerIdentity {
    // server_id comes from the volume, not the ordinal, so a replacement does not skip its predecessor's events.
    const serverId = (parseInt(volumeId.slice(0, 8), 16) % 2 ** 31) + 1;
    return {
        namespace: context.namespace,
        member: context.pod,
        groupName: record.id,
        serverId,
        dataDirectory: volume.data,
    };
}

export function writeServerOptions(
    disk: Disk,
    identity: ServerIdentity,
    spec: MysqlSpec,
    settings: Record<string, string>,
): void {
    disk.replace(mysqlPaths.config, serverOptions(identity, spec, settings));
    disk.replace(appliedSettingsFile, JSON.stringify(settings));
}

export async function prepareMysql({ context, spec, record, volume }: Preparation<MysqlSpec>): Promise<void> {
    const { disk } = context;
    const { replication } = await readPasswords(context, spec);
    disk.remove(mysqlPaths.initializing);
    if (holdsData(volume)) {
        // After a node's restart the init container runs again, perhaps with its earlier files.
        disk.remove(mysqlPaths.initializeConfig);
    } else {
        disk.remove(volume.data);
        disk.replace(mysqlPaths.initializeConfig, initializeOptions(mysqlPaths.initializing, spec.settings));
    }
    const admin = writeAdminLogin(disk, spec.settings, context.randomUuid());
    disk.replace(startupScriptFile, startupScript(replication, admin));
    disk.replace(replicationPasswordFile, replication);
    writeServerOptions(
        disk,
        serverIdentityOf(context, record, volume, volume.marker()?.volume ?? ""),
        spec,
        spec.settings,
    );
}
