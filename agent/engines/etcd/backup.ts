// etcd's backups are its own snapshots.
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { backupFolderOf } from "../../backup/catalog";
import type { BackupContext, EngineBackup } from "../../backup/engine-backup";
import { storedCredentials } from "../../backup/members";
import { getObject } from "../../backup/objects";
import { refuseNewer } from "../../backup/restore";
import { etcdPorts, type EtcdSpec } from "../../contract/etcd";
import { bracketed } from "../../core/addresses";
import { TerminalError } from "../../core/errors";
import type { Network } from "../../core/ports/network";
import { waitUntil } from "../../core/timing";
import { clientScheme, initialCluster, peerUrl } from "./config";
import type { ConnectEtcd } from "./port";

type EtcdBackupContext = BackupContext<EtcdSpec>;

/** More than a cluster writes between backups, so that no watcher's revision lies ahead of the restored one. */
const revisionBump = 1_000_000_000;

const snapshotIn = ({ scratch }: EtcdBackupContext): string => join(scratch, "snapshot.db");

/** etcdutl checks the hash at the snapshot's end. */
async function restoreSnapshot(work: EtcdBackupContext): Promise<string> {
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
    return directory;
}

function getFromScratchServer(network: Network, path: string): Promise<string | undefined> {
    return network.httpGet(`http://127.0.0.1:${etcdPorts.metrics}${path}`, 5000).then(
        ({ status, body }) => (status === 200 ? body : undefined),
        () => undefined,
    );
}

export const etcdBackup = (connect: ConnectEtcd): EngineBackup<EtcdSpec> => ({
    async capture({ context, spec }, { address }) {
        const {
            agent,
            server,
            clients: [client = agent],
        } = spec.certificates;
        // A client's Secret has whichever CA vouches for the server.
        const [own, { ca }] = [await storedCredentials(context, agent), await storedCredentials(context, client)];
        const tls = { ...own, ca, servername: server.source?.hosts[0] ?? "localhost" };
        const etcd = connect(`${clientScheme(spec)}://${bracketed(address)}:${etcdPorts.client}`, () => tls);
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
        return { directory: await restoreSnapshot(work), backup };
    },

    async importFile(work, content) {
        await pipeline(content, work.context.fileSink(snapshotIn(work)));
        return restoreSnapshot(work);
    },

    async inspect({ context, spec }, directory) {
        // `snapshot status` walks every page and key, which a server's start does not.
        await context.startProgram("/usr/local/bin/etcdutl", [
            "snapshot",
            "status",
            join(directory, "member", "snap", "db"),
        ]).ended;
        const server = context.startProgram("/usr/local/bin/etcd", [
            `--data-dir=${directory}`,
            `--listen-metrics-urls=http://127.0.0.1:${etcdPorts.metrics}`,
            `--quota-backend-bytes=${String(spec.config["quota-backend-bytes"])}`,
        ]);
        const ready = await waitUntil(
            context.clock,
            async () => !server.running || (await getFromScratchServer(context.network, "/readyz")) !== undefined,
            600_000,
        );
        if (!server.running) await server.ended;
        const keys = /^etcd_debugging_mvcc_keys_total (\S+)$/m.exec(
            (await getFromScratchServer(context.network, "/metrics")) ?? "",
        )?.[1];
        // etcd exits with the signal that stops it, which is no failure.
        await server.stop().catch(() => undefined);
        if (!ready || keys === undefined) throw new TerminalError("etcd does not become ready on the restored data.");
        return `${Number(keys)} keys`;
    },
});
