// etcd's backups are its own snapshots.
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Manifest } from "../../backup/catalog";
import type { BackupContext, EngineBackup } from "../../backup/engine-backup";
import { DamageError } from "../../backup/objects";
import { fetchBackup } from "../../backup/restore";
import type { EtcdSpec } from "../../contract/etcd";
import { TerminalError } from "../../core/errors";
import { valuesOf } from "../../core/exposition";
import { initialCluster, peerUrl } from "./config";
import { readMetrics } from "./metrics-port";
import { passwordInSecret } from "./passwords";
import type { ConnectEtcd } from "./port";
import { connectToMember } from "./remote";
import { syncRestoredAccess } from "./restored-access";
import { withScratchServer } from "./scratch-server";

type EtcdBackupContext = BackupContext<EtcdSpec>;

/** More than a cluster writes between backups, so that no watcher's revision lies ahead of the restored one. */
const revisionBump = 1_000_000_000;

/** What etcdutl and its database say of a flawed file, as against a lack of memory or room. */
const damageInLog =
    /sha256|missing hash|integrity check|invalid database|checksum error|version mismatch|seek .* invalid argument|\bpage \d|invalid freelist|unmarshal/i;

/** A program that was killed has only its ordinary last lines to show. */
const isDamage = ({ message }: Error): boolean => !message.includes("failed (SIG") && damageInLog.test(message);

const snapshotIn = ({ scratch }: EtcdBackupContext): string => join(scratch.directory, "snapshot.db");

/** etcdutl checks the hash at the snapshot's end. */
async function restoreSnapshot(work: EtcdBackupContext, connect: ConnectEtcd): Promise<string> {
    const { context, spec, scratch } = work;
    const [first = ""] = context.members(spec);
    work.progress.begin("restoring the snapshot");
    const directory = join(scratch.directory, "data");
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
            if (!isDamage(error)) throw error;
            throw new DamageError(
                `The file is not a complete etcd snapshot, as \`etcdctl snapshot save\` writes. ${error.message}`,
            );
        });
    context.disk.remove(snapshotIn(work));
    await syncRestoredAccess(work, connect, directory);
    return directory;
}

/** etcdutl makes a copy of the snapshot. */
async function restoreBackup(work: EtcdBackupContext, connect: ConnectEtcd, backup: Manifest): Promise<string> {
    await fetchBackup(work, backup, () => work.context.fileSink(snapshotIn(work)), 2);
    return restoreSnapshot(work, connect);
}

export const etcdBackup = (connect: ConnectEtcd): EngineBackup<EtcdSpec> => ({
    async capture({ context, spec }, { address }) {
        const etcd = await connectToMember(context, spec, connect, address, passwordInSecret(context, spec));
        // A linearizable read, after which this follower has applied every write acknowledged so far.
        await etcd.call("Cluster/MemberList", { linearizable: true });
        return { name: "snapshot.db", content: etcd.snapshot() };
    },

    async restore(work, { candidates }) {
        const backup = candidates.at(-1);
        if (!backup) throw new Error("there is no backup");
        return { directory: await restoreBackup(work, connect, backup), backup };
    },

    async importFile(work, content) {
        await pipeline(content, work.context.fileSink(snapshotIn(work)));
        return { directory: await restoreSnapshot(work, connect) };
    },

    async verify(work, backup) {
        const { context } = work;
        const directory = await restoreBackup(work, connect, backup);
        // `snapshot status` walks every page and key, which a server's start does not.
        await context
            .startProgram("/usr/local/bin/etcdutl", ["snapshot", "status", join(directory, "member", "snap", "db")])
            .ended.catch((error: Error) => {
                throw isDamage(error) ? new DamageError(error.message) : error;
            });
        const countKeys = (metrics: string): number | undefined =>
            valuesOf(metrics, "etcd_debugging_mvcc_keys_total")[0];
        const keys = await withScratchServer(work, directory, [], () => readMetrics(context.network, countKeys, 5000));
        if (keys === undefined) throw new TerminalError("etcd does not tell how many keys the restored data has.");
        return `${keys} keys`;
    },
});
