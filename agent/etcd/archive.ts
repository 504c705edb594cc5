// etcd's backups are its own snapshots.
import { randomUUID } from "node:crypto";
import { createWriteStream, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Archiver, Workshop } from "../archive/archiver";
import { folderOf } from "../archive/catalog";
import { refuseNewer } from "../archive/restore";
import { getSealed } from "../archive/sealing";
import { storedCredentials } from "../archive/survey";
import { Program } from "../archive/toolbox";
import { type EtcdDescription, ports } from "../description";
import { bracketed, exchange } from "../http";
import { Refusal } from "../log";
import { becomes } from "../timing";
import { EtcdClient } from "./client";
import { clientScheme, memberList, peerUrl } from "./config";

type Work = Workshop<EtcdDescription>;

/** More than a cluster writes between backups, so that no watcher's revision lies ahead of the restored one. */
const revisionBump = 1_000_000_000;

const snapshotIn = ({ scratch }: Work): string => join(scratch, "snapshot.db");

/** etcdutl checks the hash at the snapshot's end. */
async function restoreSnapshot(work: Work): Promise<string> {
    const { site, description, scratch } = work;
    const [first = ""] = site.members(description);
    const directory = join(scratch, "data");
    await new Program("/usr/local/bin/etcdutl", [
        ...["snapshot", "restore", snapshotIn(work), `--data-dir=${directory}`, `--name=${first}`],
        `--initial-cluster=${memberList(site, description, [first])}`,
        `--initial-advertise-peer-urls=${peerUrl(site, description, first)}`,
        ...[`--initial-cluster-token=${randomUUID()}`, `--bump-revision=${revisionBump}`, "--mark-compacted"],
    ]).ended.catch((error: Error) => {
        throw new Refusal(`The file is no whole etcd snapshot, as \`etcdctl snapshot save\` writes. ${error.message}`);
    });
    rmSync(snapshotIn(work));
    return directory;
}

function askScratch(path: string): Promise<string | undefined> {
    return exchange({ protocol: "http:", host: "127.0.0.1", port: ports.etcdMetrics, path, timeoutMs: 5000 }).then(
        ({ status, body }) => (status === 200 ? body : undefined),
        () => undefined,
    );
}

export const etcdArchiver: Archiver<EtcdDescription> = {
    async capture({ site, description }, { address }) {
        const {
            agent,
            server,
            clients: [client = agent],
        } = description.certificates;
        // A client's Secret has whichever CA vouches for the server.
        const [own, { ca }] = [await storedCredentials(site, agent), await storedCredentials(site, client)];
        const tls = { ...own, ca, servername: server.source?.hosts[0] ?? "localhost" };
        const etcd = new EtcdClient(
            `${clientScheme(description)}://${bracketed(address)}:${ports.etcdClient}`,
            () => tls,
        );
        // A linearizable read, after which this follower has applied every write acknowledged so far.
        await etcd.call("Cluster/MemberList", { linearizable: true });
        return { name: "snapshot.db", content: etcd.snapshot() };
    },

    async restore(work, candidates) {
        const [backup] = candidates.slice(-1);
        if (!backup) throw new Error("there is no backup");
        refuseNewer(backup, work.description);
        await getSealed(work.shelf, folderOf(work.home, backup.id), backup.data, createWriteStream(snapshotIn(work)));
        return { directory: await restoreSnapshot(work), backup };
    },

    async importFile(work, content) {
        await pipeline(content, createWriteStream(snapshotIn(work)));
        return restoreSnapshot(work);
    },

    async inspect({ description }, directory) {
        // It walks every page and key, which a server's start does not.
        await new Program("/usr/local/bin/etcdutl", ["snapshot", "status", join(directory, "member", "snap", "db")])
            .ended;
        const server = new Program("/usr/local/bin/etcd", [
            `--data-dir=${directory}`,
            `--listen-metrics-urls=http://127.0.0.1:${ports.etcdMetrics}`,
            `--quota-backend-bytes=${String(description.config["quota-backend-bytes"])}`,
        ]);
        const ready = await becomes(
            async () => !server.running || (await askScratch("/readyz")) !== undefined,
            600_000,
        );
        if (!server.running) await server.ended;
        const keys = /^etcd_debugging_mvcc_keys_total (\S+)$/m.exec((await askScratch("/metrics")) ?? "")?.[1];
        // etcd ends by the signal that stops it.
        await server.stop().catch(() => undefined);
        if (!ready || keys === undefined) throw new Refusal("etcd does not become ready on the restored data.");
        return `${Number(keys)} keys`;
    },
};
