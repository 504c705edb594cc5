// etcd's backups are its own snapshots.
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { backupFolderOf } from "../../backup/catalog";
import type { BackupContext, EngineBackup } from "../../backup/engine-backup";
import { getObject } from "../../backup/objects";
import { refuseNewer } from "../../backup/restore";
import type { EtcdSpec } from "../../contract/etcd";
import { TerminalError } from "../../core/errors";
import { initialCluster, peerUrl } from "./config";
import { readMetrics, valuesOf } from "./metrics-port";
import { passwordInSecret } from "./passwords";
import type { ConnectEtcd } from "./port";
import { connectToMember } from "./remote";
import { syncRestoredAccess } from "./restored-access";
import { withScratchServer } from "./scratch-server";

type EtcdBackupContext = BackupContext<EtcdSpec>;

/** More than a cluster writes between backups, so that no watcher's revision lies ahead of the restored one. */
const revisionBump = 1_000_000_000;

const snapshotIn = ({ scratch }: EtcdBackupContext): string => join(scratch, "snapshot.db");

/** etcdutl checks the hash at the snapshot's end. */
async function restoreSnapshot(work: EtcdBackupContext, connect: ConnectEtcd): Promise<string> {
    const { context, spec, scratch } = work;
    const [first = ""] = context.members(spec);
    const directory = join(scratch, "data");
    await context
        .startProgram("/usr/local/bin/etcdutl", [
            ...["snapshot", "restore", snapshotIn(work), `--data-dir=${directory}`, `--name=${first}`],
            `--initial-cluster=${initialCluster(context, spec, [first])}`,
            `--initial-advertise-peer-urls=${peerUrl(context, spec, first)}`,
            ...[
                `--initial-cluster-token=${context.randomUuid()}`,
                `--bump-revision=${revisionBump}`,
                "--mark-compacted",
            ],
        ])
        .ended.catch((error: Error) => {
            throw new TerminalError(
                `The file is not a complete etcd snapshot, as \`etcdctl snapshot save\` writes. ${error.message}`,
            );
        });
    context.disk.remove(snapshotIn(work));
    await syncRestoredAccess(work, connect, directory);
    return directory;
}

export const etcdBackup = (connect: ConnectEtcd): EngineBackup<EtcdSpec> => ({
    async capture({ context, spec }, { address }) {
        const etcd = await connectToMember(context, spec, connect, address, passwordInSecret(context, spec));
        // A linearizable read, after which this follower has applied every write acknowledged so far.
        await etcd.call("Cluster/MemberList", { linearizable: true });
        return { name: "snapshot.db", content: etcd.snapshot() };
    },

    async restore(work, candidates) {
        const [backup] = candidates.slice(-1);
        if (!backup) throw new Error("there is no backup");
        refuseNewer(backup, work.spec);
        await getObject(
            work.repository,
            backupFolderOf(work.clusterFolder, backup.id),
            backup.data,
            work.context.fileSink(snapshotIn(work)),
        );
        return { directory: await restoreSnapshot(work, connect), backup };
    },

    async importFile(work, content) {
        await pipeline(content, work.context.fileSink(snapshotIn(work)));
        return { directory: await restoreSnapshot(work, connect) };
    },

    async inspect(work, directory) {
        const { context } = work;
        // `snapshot status` walks every page and key, which a server's start does not.
        await context.startProgram("/usr/local/bin/etcdutl", [
            "snapshot",
            "status",
            join(directory, "member", "snap", "db"),
        ]).ended;
        const countKeys = (metrics: string): number | undefined =>
            valuesOf(metrics, "etcd_debugging_mvcc_keys_total")[0];
        const keys = await withScratchServer(work, directory, [], () => readMetrics(context.network, countKeys, 5000));
        if (keys === undefined) throw new TerminalError("etcd does not tell how many keys the restored data has.");
        return `${keys} keys`;
    },
});
